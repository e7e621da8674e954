// Package gen holds the programs that write the assembly of the kernel
// packages. It is a module of its own so that importers of the library do not
// inherit its dependencies. Run go generate ./... here to rewrite the assembly,
// its Go declarations and the dispatch by level. Package internal/asm is their base.
package gen
