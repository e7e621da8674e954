package report

import (
	"cmp"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	ink     = color.NRGBA{0x1a, 0x22, 0x33, 0xff}
	soft    = color.NRGBA{0x5d, 0x67, 0x79, 0xff}
	grey    = color.NRGBA{0x9a, 0xa4, 0xb5, 0xff}
	faint   = color.NRGBA{0xe9, 0xec, 0xf2, 0xff}
	white   = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	blue    = color.NRGBA{0x2f, 0x62, 0xd9, 0xff}
	amber   = color.NRGBA{0xee, 0x9a, 0x1c, 0xff}
	green   = color.NRGBA{0x13, 0x9b, 0x7b, 0xff}
	red     = color.NRGBA{0xd9, 0x43, 0x4e, 0xff}
	violet  = color.NRGBA{0x8b, 0x5c, 0xd6, 0xff}
	palette = []color.NRGBA{blue, amber, green, red, violet, {0x1c, 0xa9, 0xd0, 0xff}, {0xd6, 0x5c, 0xb0, 0xff}, {0x8a, 0x6a, 0x3b, 0xff}}
)

// mix goes from a at share 0 to b at share 1.
func mix(a, b color.NRGBA, share float64) color.NRGBA {
	part := func(x, y uint8) uint8 { return uint8(math.Round(float64(x) + share*(float64(y)-float64(x)))) }
	return color.NRGBA{part(a.R, b.R), part(a.G, b.G), part(a.B, b.B), 0xff}
}

// A key is an entry of a legend. Legends are HTML, so that they wrap.
type key struct {
	Name   string
	colour color.NRGBA
}

func (k key) Hex() string { return fmt.Sprintf("#%02x%02x%02x", k.colour.R, k.colour.G, k.colour.B) }

// A chart is drawn twice, since a wide picture shrunk to a phone cannot be read.
type chart struct {
	title, note string
	cheats      []string
	legend      []key
	x, y        axis
	paint       func(brush)
}

func (c chart) view() (view, error) {
	v := view{Title: c.title, Note: c.note, Legend: c.legend, cheats: c.cheats}
	if c.x.empty() || c.y.empty() {
		v.Text, v.Legend = undefined, nil
		return v, nil
	}
	var wideErr, narrowErr error
	v.Wide, wideErr = c.svg("wide", 820, 290)
	v.Narrow, narrowErr = c.svg("narrow", 340, 230)
	return v, cmp.Or(wideErr, narrowErr)
}

// svg draws with one point for each CSS pixel.
func (c chart) svg(class string, width, height vg.Length) (template.HTML, error) {
	if rows := len(c.y.names); rows > 0 {
		height = vg.Length(rows)*c.y.rowHeight + 24
		if c.x.label != "" {
			height += 20
		}
	}
	p := plot.New()
	p.BackgroundColor = nil
	c.x.apply(&p.X, 2+int(width/140), 0)
	c.y.apply(&p.Y, 6, min(width*0.36, 210))
	p.Y.Padding = 6
	p.Add(c)
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 0, -6, 0, -2))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	// The canvas escapes all text. Its prologue and fixed size do not belong in a page.
	_, body, _ := strings.Cut(document.String(), "<g ")
	return template.HTML(fmt.Sprintf(`<svg class="%s" viewBox="0 0 %g %g"><g %s`, class, width, height, body)), nil
}

// Plot implements [plot.Plotter].
func (c chart) Plot(canvas draw.Canvas, p *plot.Plot) {
	b := brush{Canvas: canvas}
	b.x, b.y = p.Transforms(&canvas)
	if c.y.names == nil {
		for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
			b.horizontalLine(tick.Value, faint)
		}
	} else {
		for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
			b.verticalLine(tick.Value, faint)
		}
	}
	c.paint(b)
}

func textStyle(colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: 12}, Handler: plot.DefaultTextHandler}
}

// A brush paints in the data's coordinates.
type brush struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

// point rounds to a tenth of a pixel, which keeps the file small.
func point(x, y vg.Length) vg.Point {
	return vg.Point{X: vg.Length(math.Round(float64(x)*10) / 10), Y: vg.Length(math.Round(float64(y)*10) / 10)}
}

func (b brush) at(x, y float64) vg.Point { return point(b.x(x), b.y(y)) }

// row is the height of the middle of a named row. The first is at the top.
func (b brush) row(i int) vg.Length { return b.y(-float64(i)) }

func (b brush) stroke(path vg.Path, colour color.Color, width vg.Length) {
	if len(path) > 0 {
		b.SetLineStyle(draw.LineStyle{Color: colour, Width: width})
		b.Stroke(path)
	}
}

func (b brush) fill(path vg.Path, colour color.Color) {
	if len(path) > 0 {
		b.SetColor(colour)
		b.Fill(path)
	}
}

func segment(from, to vg.Point) vg.Path {
	return vg.Path{{Type: vg.MoveComp, Pos: from}, {Type: vg.LineComp, Pos: to}}
}

// dot is a stroke of no length, which the page's round line caps make a disc.
func dot(at vg.Point) vg.Path { return vg.Path{{Type: vg.MoveComp, Pos: at}, {Type: vg.CloseComp}} }

func box(left, bottom, right, top vg.Length) vg.Path {
	return vg.Rectangle{Min: point(left, bottom), Max: point(right, top)}.Path()
}

func (b brush) horizontalLine(y float64, colour color.Color) {
	b.stroke(segment(point(b.Min.X, b.y(y)), point(b.Max.X, b.y(y))), colour, 1)
}

func (b brush) verticalLine(x float64, colour color.Color) {
	b.stroke(segment(point(b.x(x), b.Min.Y), point(b.x(x), b.Max.Y)), colour, 1)
}

// write starts text at x, centred on y.
func (b brush) write(words string, x, y vg.Length) {
	b.FillText(textStyle(soft), point(x, y-5), words)
}

// curve joins the points that shown accepts, and breaks at the others. Of each
// two pixels it keeps only the lowest and the highest point, so no spike is lost.
func (b brush) curve(xs, ys []float64, shown func(float64) bool) vg.Path {
	var path vg.Path
	broken := true
	step := (xs[len(xs)-1] - xs[0]) / max(float64(b.x(xs[len(xs)-1])-b.x(xs[0]))/2, 1)
	for end := 0; end < len(xs); {
		start := end
		low, high := -1, -1
		// The first and the last point stand alone, so that both are drawn.
		for ; end == start || start > 0 && end < len(xs)-1 && xs[end]-xs[start] < step; end++ {
			if !shown(ys[end]) {
				continue
			}
			if low < 0 || ys[end] < ys[low] {
				low = end
			}
			if high < 0 || ys[end] > ys[high] {
				high = end
			}
		}
		if low < 0 {
			broken = true
			continue
		}
		first, last := min(low, high), max(low, high)
		if broken {
			path.Move(b.at(xs[first], ys[first]))
		}
		path.Line(b.at(xs[first], ys[first]))
		if last != first {
			path.Line(b.at(xs[last], ys[last]))
		}
		broken = false
	}
	return path
}
