package asm

import (
	"fmt"
	"go/ast"
	"go/parser"
	"regexp"
	"slices"
	"strings"
)

// A function is one kernel at one level. Its name in Go is kernel+level.
type function struct{ kernel, level, signature string }

var (
	functions []function // all that have been begun
	levels    = map[string][]string{"amd64": {AVX512.Name, AVX2.Name}, "arm64": {"NEON"}}
	ownType   = regexp.MustCompile(`\[[^]]*[A-Z]\w*\]\w+|\b[A-Z]\w*`)
)

// declare notes a function, and returns its signature for avo. That cannot see the
// kernel package's types. Each is behind a pointer or has eight bytes, so int64 stands in.
func declare(kernel, level, signature string) string {
	functions = append(functions, function{kernel, level, signature})
	return ownType.ReplaceAllString(signature, "int64")
}

func parse(signature string) *ast.FuncType { return must(parser.ParseExpr(signature)).(*ast.FuncType) }

// Parameters returns the names of the parameters in a signature.
func Parameters(signature string) (names []string) {
	for _, field := range parse(signature).Params.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// Stubs returns the Go declarations of the functions for amd64 or arm64.
func Stubs(arch string) string {
	var text strings.Builder
	for _, f := range functions {
		if slices.Contains(levels[arch], f.level) {
			fmt.Fprintf(&text, "\n//go:noescape\nfunc %s%s%s\n", f.kernel, f.level, strings.TrimPrefix(f.signature, "func"))
		}
	}
	return text.String()
}

// WriteDispatch writes the stubs, and for each kernel k a function k+suffix that runs
// the best version that the active level allows. With no suffix its last resort is the
// package's own function kGo. With one, it must be called only where there is assembly.
func WriteDispatch(suffix string) {
	for _, arch := range []string{"amd64", "arm64", "other"} {
		var text strings.Builder
		if arch != "other" {
			text.WriteString(ImportKernel)
		}
		for i, f := range functions {
			if slices.IndexFunc(functions, func(g function) bool { return g.kernel == f.kernel }) == i {
				text.WriteString(f.dispatcher(arch, suffix))
			}
		}
		WriteGo("dispatch", arch, text.String()+Stubs(arch))
	}
}

func (f function) dispatcher(arch, suffix string) string {
	call := func(level string) string {
		text := fmt.Sprintf("%s%s(%s)", f.kernel, level, strings.Join(Parameters(f.signature), ", "))
		if parse(f.signature).Results != nil {
			return "return " + text
		}
		return text
	}
	body := call("Go")
	if suffix != "" {
		body = `panic("no assembly at this level")`
	}
	cases := ""
	for _, level := range levels[arch] {
		if slices.Contains(functions, function{f.kernel, level, f.signature}) {
			cases += fmt.Sprintf("case kernel.Active >= kernel.%s:\n%s\n", level, call(level))
		}
	}
	if cases != "" {
		body = fmt.Sprintf("switch {\n%sdefault:\n%s\n}", cases, body)
	}
	return fmt.Sprintf("\nfunc %s%s%s {\n%s\n}\n", f.kernel, suffix, strings.TrimPrefix(f.signature, "func"), body)
}
