package wire

import (
	"fmt"
	"reflect"
	"sync"
)

const maxDepth = 64

// A kind is the way to code one registered type, whose pointer is in the any.
type kind struct {
	name    string
	version int
	empty   func() any
	code    func(*Codec, any)
}

var kinds sync.Map // *kind by name and by reflect.Type

// Register adds a kind, whose newest version is given. It panics if the version is
// below 1, or if the name or the type is taken.
func Register[T any](name string, version int, code func(c *Codec, value *T)) {
	if version < 1 {
		panic(fmt.Sprintf("split: %s is registered with version %d; versions start at 1", name, version))
	}
	k := &kind{name, version, func() any { return new(T) }, func(c *Codec, value any) { code(c, value.(*T)) }}
	for _, key := range []any{name, reflect.TypeFor[*T]()} {
		if _, taken := kinds.LoadOrStore(key, k); taken {
			panic(fmt.Sprintf("split: %v is registered twice", key))
		}
	}
}

// Value codes a value of a registered type: its kind, its version and its fields.
func Value[T any](c *Codec, value *T) {
	outer := c.version
	c.depth++
	defer func() {
		c.depth--
		c.version = outer
	}()
	switch {
	case !c.Require(c.depth <= maxDepth, "values are nested deeper than %d", maxDepth):
	case c.Loading():
		loadValue(c, value)
	default:
		saveValue(c, *value)
	}
}

func saveValue[T any](c *Codec, value T) {
	found, ok := kinds.Load(reflect.TypeOf(value))
	if !c.Require(ok, "%T cannot be saved until it is given to split.Register", value) ||
		!c.Require(!reflect.ValueOf(value).IsNil(), "a nil %T cannot be saved", value) {
		return
	}
	k := found.(*kind)
	c.version = k.version
	c.String(&k.name)
	c.Int(&c.version)
	k.code(c, value)
}

func loadValue[T any](c *Codec, value *T) {
	var name string
	c.String(&name)
	c.version = 1
	if c.format >= 2 {
		c.Int(&c.version)
	}
	found, ok := kinds.Load(name)
	if !c.Require(ok, "the kind %.80q is unknown; import the package that registers it", name) {
		return
	}
	k := found.(*kind)
	loaded, ok := k.empty().(T)
	c.Require(ok, "it holds a %s, which is not a %v", name, reflect.TypeFor[T]())
	if !c.Require(c.version >= 1 && c.version <= k.version,
		"its %s has version %d, and this program reads up to %d; upgrade the package", name, c.version, k.version) {
		return
	}
	k.code(c, loaded)
	if c.err == nil {
		*value = loaded
	}
}
