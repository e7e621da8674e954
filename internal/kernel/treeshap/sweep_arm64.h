// The body of a sweep, for blocks of 1<<SHIFT bytes. kernels_arm64.s includes it
// once for each width.

	MOVD phi+0(FP), PHI
	MOVD x+8(FP), X
	MOVD stack+16(FP), STACK
	MOVD leaves+24(FP), LEAVES
	MOVD t+32(FP), T
	MOVD w+40(FP), W
	MOVD steps+48(FP), STEP
	MOVD count+56(FP), COUNT
	MOVD points+64(FP), POINTS
	MOVD padded+72(FP), PADDED

	LSL $(SHIFT+1), POINTS, TABLEOFFSET
	ADD $SLOT, TABLEOFFSET
	ADD PADDED<<(SHIFT+1), TABLEOFFSET, FRAMESIZE
	ADD FRAMESIZE, STACK, FRAME
	SPREAD($1.0, F22, V22)
	ADD $PASSED, STACK, ADDR
	EACH(FILL)
	ADD $SLOT, STACK, ADDR
	MOVD POINTS, LEFT

root:
	EACH(FILL)
	ADD  $(2*BLOCK), ADDR
	SUBS $1, LEFT
	BNE  root

visit:
	SPREAD(Step_Share(STEP), F18, V18)
	MOVW Step_Kind(STEP), R21
	CMP  $const_CloseOne, R21
	BEQ  close
	CMP  $const_CloseBoth, R21
	BEQ  close
	TABULATE(table)
	TEST
	CMP  $const_OpenOne, R21
	BEQ  openOne
	BGT  openBoth

	LEAF(V8)
	LEAF(SECOND)
	VFSUB SECOND.D2, V8.D2, V8.D2
	VFMLA SHARE.D2, V8.D2, SECOND.D2
	EACH(SCALE)
	EACH(CLEAR)
	EACH_POINT(twoLeavesPoint, TWO_LEAVES)
	JMP   credit

openOne:
	EACH_POINT(openOnePoint, OPEN_ONE)
	ADD FRAMESIZE, FRAME
	JMP next

openBoth:
	EACH_POINT(openBothPoint, OPEN_BOTH)
	ADD FRAMESIZE, FRAME
	JMP next

close:
	SUB FRAMESIZE, FRAME
	EACH(RECALL)
	EACH(CLEAR)
	CMP $const_CloseBoth, R21
	BEQ closeBoth
	LEAF(SECOND)
	EACH_POINT(closeOnePoint, CLOSE_ONE)
	JMP credit

closeBoth:
	EACH_POINT(closeBothPoint, CLOSE_BOTH)

credit:
	LOCATE(Step_Player, PHI, ADDR)
	EACH(CREDIT)

next:
	ADD  $Step__size, STEP
	SUBS $1, COUNT
	BNE  visit
	RET
