// Command nn writes the assembly of the kernel package nn, for AVX2, AVX-512
// and NEON, from one description of each kernel.
package main

//go:generate go run . -out ../../nn/kernels_amd64.s

import (
	"fmt"
	"strings"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

func main() {
	amd64 := listKernels(x86{asm.AVX2}, x86{asm.AVX512})
	arm := new(neon)
	arm64 := listKernels(arm)
	asm.Generate()
	arm.Save("kernels_arm64.s")
	asm.WriteGo("kernels", "amd64", amd64+asm.Stubs("amd64"))
	asm.WriteGo("kernels", "arm64", arm64+asm.Stubs("arm64"))
}

// listKernels emits every kernel for each machine, and returns Go that lists them by level.
func listKernels(machines ...machine) string {
	var list strings.Builder
	for _, m := range machines {
		emit := func(name, signature string, body func(machine)) string {
			m.Begin(name, signature)
			body(m)
			m.end()
			return name + m.name()
		}
		fmt.Fprintf(&list, "kernel.%s: {\nside: %d,\ntiles: [tallest + 1][]tile{\n", m.name(), m.side())
		for rows := 1; rows <= tallest; rows++ {
			var names []string
			for blocks := 1; blocks <= m.widest(rows); blocks++ {
				names = append(names, emit(fmt.Sprintf("tile%dx%d", rows, blocks*block), tileSignature,
					func(m machine) { tile(m, rows, blocks) }))
			}
			fmt.Fprintf(&list, "%d: {%s},\n", rows, strings.Join(names, ", "))
		}
		list.WriteString("},\n")
		for _, k := range []struct {
			name, signature string
			body            func(machine)
		}{
			{"transpose", transposeSignature, transpose},
			{"forward", forwardSignature, forward},
			{"backward", backwardSignature, backward},
			{"add", addSignature, addArrays},
			{"addSquares", squaresSignature, addSquares},
			{"adam", adamSignature, adam},
			{"drop", dropSignature, drop},
		} {
			fmt.Fprintf(&list, "%s: %s,\n", k.name, emit(k.name, k.signature, k.body))
		}
		list.WriteString("},\n")
	}
	return asm.ImportKernel + "\nvar levels = [kernel.AVX512 + 1]*assembly{\n" + list.String() + "}\n"
}
