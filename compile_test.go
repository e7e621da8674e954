package nopeek_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
)

func TestLeaksThatDoNotCompile(t *testing.T) {
	for _, file := range []string{"testdata/nocompile/leaks.go", "testdata/backdoor/backdoor.go"} {
		output, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", "./"+filepath.Dir(file)).CombinedOutput()
		require.Error(t, err)
		for i, line := range strings.Split(string(fixture.Must(os.ReadFile(file))), "\n") {
			place := regexp.QuoteMeta(fmt.Sprintf("%s:%d:", filepath.Base(file), i+1))
			if _, want, found := strings.Cut(line, "// want "); found {
				assert.Regexp(t, place+".*"+want, string(output))
			} else {
				assert.NotRegexp(t, place, string(output))
			}
		}
	}
}

func TestImportGraph(t *testing.T) {
	const module = "github.com/nopeek-go/nopeek"
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	// The public packages that each may reach, directly or not.
	allowed := map[string][]string{
		"/split": nil, "/metrics": nil,
		"/scale": {"/split"}, "/baseline": {"/split"}, "/lstm": {"/split"},
		"/forest/tree": nil, "/forest": {"/split", "/forest/tree"}, "/shap": {"/split", "/forest/tree"},
	}
	checked := 0
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], module)
		program := strings.HasPrefix(name, "/examples/") || strings.HasPrefix(name, "/internal/bench")
		may, limited := allowed[name]
		if limited {
			checked++
		}
		for _, path := range paths[1:] {
			dep, ours := strings.CutPrefix(path, module)
			switch {
			case program:
			case ours && strings.HasPrefix(name, "/internal/kernel"):
				assert.Regexp(t, `^/internal/(kernel|num)$`, dep, "%s depends upward", paths[0])
			case ours && limited && !strings.Contains(dep, "/internal/"):
				assert.Contains(t, may, dep, "%s imports %s", paths[0], path)
			case name != "/metrics/report":
				banned := []string{module + "/metrics/report", "gonum.org/v1/plot", "github.com/schollz/progressbar/v3", "golang.org/x/term", "testing"}
				assert.False(t, path == module || slices.Contains(banned, path), "%s imports %s", paths[0], path)
			}
			assert.False(t, path == "runtime/cgo" && !program, "%s needs cgo", paths[0])
		}
	}
	assert.Len(t, allowed, checked)
}

func TestOnlyKernelsAndTheCodecAreUnsafe(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{$p := .ImportPath}}{{range .Imports}}{{if eq . "unsafe"}}{{$p}}{{end}}{{end}}`, "./...").Output()
	require.NoError(t, err)
	require.NotEmpty(t, output)
	for path := range strings.FieldsSeq(string(output)) {
		assert.Regexp(t, `/nopeek/internal/(kernel/\w+|wire)$`, path)
	}
}
