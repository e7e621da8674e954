//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define PHI R0
#define X R1
#define STACK R2
#define LEAVES R3
#define T R4
#define W R5
#define STEP R6
#define COUNT R7
#define POINTS R8
#define PADDED R9
#define FRAME R10
#define FRAMESIZE R11
#define TABLEOFFSET R12
#define OWN R13
#define CHILD R14
#define TABLE R15
#define WEIGHTS R16
#define LEFT R17
#define ADDR R19
#define OTHER R20

// V0-V3 hold the pulls and V4-V7 the sums. V8-V11 are scratch, and the rest are:
#define SLOPE V16
#define WEIGHT V17
#define SHARE V18
#define SECOND V19
#define LIMIT V20
#define FLIP V21
#define ONE V22

#define SPREAD(from, f, v) FMOVD from, f; VDUP v.D[0], v.D2
#define LOCATE(field, base, to) MOVW field(STEP), to; ADD to<<SHIFT, base, to
#define LEAF(v) VLD1R.P 8(LEAVES), [v.D2]

// AFFINE sets V9 to offset + SLOPE*pull.
#define AFFINE(offset, pull) VMOV offset.B16, V9.B16; VFMLA SLOPE.D2, pull.D2, V9.D2

// TABULATE fills the frame's t/a and w z/a².
#define TABULATE(loop) \
	SPREAD(Step_Above(STEP), F10, V10) \
	VFSUB V10.D2, ONE.D2, V11.D2 \
	MOVD     T, ADDR \
	MOVD     W, OTHER \
	ADD      TABLEOFFSET, FRAME, TABLE \
	ADD      PADDED<<3, TABLE, WEIGHTS \
	MOVD     POINTS, LEFT \
loop: \
	VLD1.P   16(ADDR), [SLOPE.D2] \
	VLD1.P   16(OTHER), [WEIGHT.D2] \
	AFFINE(V10, V11) \
	VFDIV V9.D2, ONE.D2, V9.D2 \
	VFMUL V9.D2, SLOPE.D2, SLOPE.D2 \
	VFMUL V10.D2, WEIGHT.D2, WEIGHT.D2 \
	VFMUL V9.D2, V9.D2, V9.D2 \
	VFMUL V9.D2, WEIGHT.D2, WEIGHT.D2 \
	VST1.P   [SLOPE.D2], 16(TABLE) \
	VST1.P   [WEIGHT.D2], 16(WEIGHTS) \
	SUBS     $2, LEFT \
	BGT      loop

// The macros with the arguments below work on one vector of a block: its offset,
// its pull and sum, and the pull's number.
#define TEST_ONE(at, pull, sum) \
	FMOVQ at(ADDR), F9 \
	FMOVQ at(OTHER), F8 \
	VFCMGE V9.D2, LIMIT.D2, V9.D2 \
	VEOR  FLIP.B16, V9.B16, V9.B16 \
	VAND  V8.B16, V9.B16, V9.B16 \
	VEOR  V8.B16, V9.B16, V10.B16 \
	FMOVQ F9, (PASSED+at)(FRAME) \
	FMOVQ F10, (PASSED+BLOCK+at)(FRAME) \
	VFMLS V8.D2, SHARE.D2, V9.D2 \
	FMOVQ F9, at(FRAME) \
	VMOV  V9.B16, pull.B16

#define TEST \
	LOCATE(Step_Feature, X, ADDR) \
	LOCATE(Step_Passed, STACK, OTHER) \
	SPREAD(Step_Threshold(STEP), F20, V20) \
	FMOVS Step_Flip(STEP), F21 \
	VDUP  FLIP.S[0], FLIP.S4 \
	EACH(TEST_ONE)

#define FILL(at, pull, sum) FMOVQ F22, at(ADDR)
#define CLEAR(at, pull, sum) VEOR sum.B16, sum.B16, sum.B16
#define RECALL(at, pull, sum) FMOVQ at(FRAME), F8; VMOV V8.B16, pull.B16
#define SCALE(at, pull, sum) VFMUL V8.D2, pull.D2, pull.D2

#define OPEN_ONE(at, pull, sum) \
	FMOVQ at(OWN), F8 \
	AFFINE(SHARE, pull) \
	VFMUL V9.D2, V8.D2, V9.D2 \
	FMOVQ F9, (SLOT+at)(CHILD)

#define OPEN_BOTH(at, pull, sum) \
	OPEN_ONE(at, pull, sum) \
	VFSUB V9.D2, V8.D2, V8.D2 \
	FMOVQ F8, (SLOT+BLOCK+at)(CHILD)

#define CLOSE_ONE(at, pull, sum) \
	FMOVQ (SLOT+at)(CHILD), F10 \
	FMOVQ at(OWN), F8 \
	VFSUB SECOND.D2, V10.D2, V10.D2 \
	VFMUL WEIGHT.D2, V8.D2, V8.D2 \
	VFMLA V8.D2, V10.D2, sum.D2 \
	AFFINE(SHARE, pull) \
	VMOV  SECOND.B16, V11.B16 \
	VFMLA V9.D2, V10.D2, V11.D2 \
	FMOVQ F11, at(OWN)

#define CLOSE_BOTH(at, pull, sum) \
	FMOVQ (SLOT+BLOCK+at)(CHILD), F19 \
	CLOSE_ONE(at, pull, sum)

// For two leaves, the pulls are multiplied by the gap between them, and SECOND is their mean.
#define TWO_LEAVES(at, pull, sum) \
	FMOVQ at(OWN), F8 \
	VFMLA V8.D2, WEIGHT.D2, sum.D2 \
	AFFINE(SECOND, pull) \
	FMOVQ F9, at(OWN)

#define CREDIT(at, pull, sum) \
	FMOVQ at(ADDR), F8 \
	VFMLA pull.D2, sum.D2, V8.D2 \
	FMOVQ F8, at(ADDR)

#define EACH_POINT(loop, body) \
	LOCATE(Step_Slot, STACK, OWN) \
	MOVD    FRAME, CHILD \
	ADD     TABLEOFFSET, FRAME, TABLE \
	ADD     PADDED<<3, TABLE, WEIGHTS \
	MOVD    POINTS, LEFT \
loop: \
	VLD1R.P 8(TABLE), [SLOPE.D2] \
	VLD1R.P 8(WEIGHTS), [WEIGHT.D2] \
	EACH(body) \
	ADD     $(2*BLOCK), OWN \
	ADD     $(2*BLOCK), CHILD \
	SUBS    $1, LEFT \
	BNE     loop

#define BLOCK (1<<SHIFT)
#define PASSED (const_passedBlock*BLOCK)
#define SLOT (const_slotBlock*BLOCK)

#define SHIFT 4
#define EACH(do) do(0, V0, V4)

TEXT ·sweep1NEON(SB), NOSPLIT, $0-80
#include "sweep_arm64.h"

#undef SHIFT
#undef EACH
#define SHIFT 6
#define EACH(do) do(0, V0, V4); do(16, V1, V5); do(32, V2, V6); do(48, V3, V7)

TEXT ·sweep4NEON(SB), NOSPLIT, $0-80
#include "sweep_arm64.h"
