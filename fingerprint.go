package nopeek

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"go/token"
	"io"
	"maps"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// Fingerprint identifies the data, the folds, the seed and the learners' settings, and
// is the same on every platform. It leaves out fields that are not set, the names of
// unexported types, code, and the variables of closures. Run and Merge check the last two.
func (p *Plan) Fingerprint() string { return p.fingerprint() }

func (p *Plan) digest() string {
	hash := sha256.New()
	fmt.Fprintln(hash, p.study.Data.Fingerprint(), p.study.Data.At(0), p.study.Data.At(0).Location())
	for _, fold := range p.folds {
		digestFold(hash, fold)
	}
	for i, learner := range p.learners() {
		fmt.Fprintf(hash, "%q %s %s\n", p.entries[i].name, p.entries[i].role, learner.digest)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// digestFold knows a splitter by its work: the rows, and what it may have done to their
// weights, targets and features. Their last bits can depend on the platform, and are left out.
func digestFold(w io.Writer, fold split.Fold) {
	train := fold.Train
	fmt.Fprintln(w, train.Seed(), split.Inspect(train.Stamp("")).Cheats)
	for _, part := range fold.Parts() {
		fmt.Fprintln(w, part.Role, part.Span.From.UnixNano(), part.Span.To.UnixNano(), part.Rows)
	}
	rows := min(1, train.Len())
	first := make([]float64, rows*train.Layout().Width())
	train.Read(first, 0, rows)
	fmt.Fprintf(w, "%.6g\n", first)
	var rounded []byte
	for _, x := range slices.Concat(train.Weights(), train.Targets()) {
		rounded = binary.LittleEndian.AppendUint32(rounded, math.Float32bits(float32(x)))
	}
	_, _ = w.Write(rounded) // a hash accepts every write
}

// settings is what reflection shows of a learner.
type settings struct {
	// digest covers the fields that are set and the names of exported types, so it
	// survives a new field and a change of private names.
	digest string
	// foreign names the types and functions from outside this library.
	foreign []string
	// hidden says that the learner holds something that cannot be read, such as the
	// variables of a closure.
	hidden bool
}

func (s settings) builtIn() bool { return len(s.foreign) == 0 && !s.hidden }

func settingsOf(entry Entry) settings {
	w := settingsWalk{seen: map[reference]string{}}
	w.digest = w.describe(reflect.ValueOf(&entry.learner).Elem())
	slices.Sort(w.foreign)
	return w.settings
}

type settingsWalk struct {
	settings
	seen  map[reference]string
	depth int
}

// A reference identifies a pointer, a slice or a map.
type reference struct {
	kind    reflect.Type
	address uintptr
	length  int
}

func (w *settingsWalk) describe(v reflect.Value) string {
	if v.IsZero() {
		return ""
	}
	switch v.Kind() {
	case reflect.Interface:
		return w.typeName(v.Elem().Type()) + "{" + w.describe(v.Elem()) + "}"
	case reflect.Pointer:
		return w.describeOnce(v, 0)
	case reflect.Slice, reflect.Map:
		return w.describeOnce(v, v.Len())
	case reflect.Struct, reflect.Array:
		return w.describeParts(v)
	case reflect.Func:
		return w.functionName(v)
	case reflect.Chan, reflect.UnsafePointer:
		w.hidden = true
		return "hidden"
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	}
	return fmt.Sprintf("%#v", v)
}

// describeOnce follows a reference the first time that it is met, which ends cycles.
func (w *settingsWalk) describeOnce(v reflect.Value, length int) string {
	key := reference{v.Type(), v.Pointer(), length}
	if _, met := w.seen[key]; !met {
		w.seen[key] = fmt.Sprint("cycle to depth ", w.depth)
		w.depth++
		w.seen[key] = w.describeParts(v)
		w.depth--
	}
	return w.seen[key]
}

func (w *settingsWalk) describeParts(v reflect.Value) string {
	hash := sha256.New()
	switch {
	case v.Type() == reflect.TypeFor[*time.Location]():
		return zoneName(v)
	case v.Kind() == reflect.Pointer:
		return "&" + w.describe(v.Elem())
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if text := w.describe(value); text != "" {
				fmt.Fprintln(hash, fieldName(field), text)
			}
		}
	case v.Kind() == reflect.Map:
		values := map[string][]reflect.Value{} // different keys, such as pointers, can read alike
		for key, value := range v.Seq2() {
			text := w.describe(key)
			values[text] = append(values[text], value)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			var texts []string
			for _, value := range values[key] {
				texts = append(texts, w.describe(value))
			}
			slices.Sort(texts)
			fmt.Fprintf(hash, "%s %q\n", key, texts)
		}
	default:
		for i := range v.Len() {
			fmt.Fprintln(hash, w.describe(v.Index(i)))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func fieldName(field reflect.StructField) string {
	if field.Anonymous && !field.IsExported() {
		return ""
	}
	return field.Name
}

// typeName gives an unexported learner or scaler the name of what it fits.
func (w *settingsWalk) typeName(t reflect.Type) string {
	fit, fits := t.MethodByName("Fit")
	t = pointee(t)
	if !inLibrary(t.PkgPath()) {
		w.foreign = append(w.foreign, t.String())
	}
	if fits && !token.IsExported(baseName(t)) && fit.Type.NumOut() > 0 {
		return "fits " + exportedName(pointee(fit.Type.Out(0)))
	}
	return exportedName(t)
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// baseName leaves out type arguments.
func baseName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

func exportedName(t reflect.Type) string {
	if !token.IsExported(baseName(t)) {
		return t.Kind().String()
	}
	return t.PkgPath() + "." + baseName(t)
}

// functionName leaves a closure or a bound method unnamed. The compiler names those
// after the place that they were inlined in, which differs between platforms.
func (w *settingsWalk) functionName(v reflect.Value) string {
	name := runtime.FuncForPC(v.Pointer()).Name()
	last := name[strings.LastIndex(name, ".")+1:]
	closure := strings.Trim(strings.TrimPrefix(last, "func"), "0123456789") == ""
	if closure || strings.ContainsAny(last, "-]") || strings.HasPrefix(name, "reflect.") {
		w.hidden = true
		return "func"
	}
	if !inLibrary(name) || !token.IsExported(last) {
		w.foreign = append(w.foreign, name)
	}
	if !token.IsExported(last) {
		return "func"
	}
	return name
}

var module = reflect.TypeFor[Plan]().PkgPath()

// inLibrary takes a package's path, or a name that starts with one.
func inLibrary(path string) bool {
	rest, found := strings.CutPrefix(path, module+"/")
	pkg, _, _ := strings.Cut(rest, ".")
	return found && !strings.HasPrefix(pkg, "examples/") && !strings.HasSuffix(pkg, "_test")
}

// zoneName reads a *time.Location by its fields, since reflection cannot call the methods
// of an unexported setting. The other fields are a cache, and the rules of this
// machine's zone files.
func zoneName(location reflect.Value) string {
	if location.Pointer() == reflect.ValueOf(time.Local).Pointer() {
		winter := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.Local)
		return fmt.Sprint(winter, winter.AddDate(0, 6, 0))
	}
	name := location.Elem().FieldByName("name").String()
	if zones := location.Elem().FieldByName("zone"); zones.Len() == 1 {
		return fmt.Sprintf("%q %d", name, zones.Index(0).FieldByName("offset").Int())
	}
	return fmt.Sprintf("%q", name)
}
