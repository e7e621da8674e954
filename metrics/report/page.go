package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"
)

//go:embed page.html
var pageSource string

//go:embed page.css
var pageStyle string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// A Tone is the colour of a verdict.
type Tone int

// The tones.
const (
	Plain   Tone = iota // a finding that is neither, such as "no edge"
	Good                // an edge; a page with a leak mark shows it as Warning
	Warning             // too few rows to tell, or a likely loss
)

// A Page is a report. Fill in its head, add sections, and write it.
type Page struct {
	Title    string // what was studied
	Subtitle string // on which data

	Verdict string // the finding in a few words, which comes first
	Reason  string // and why, in a sentence or two
	Tone    Tone
	Figures Figures // a few numbers to show with the verdict

	// Cheats are the leak marks of what the page shows, as from Outcome.Cheats. Those
	// of its backtests, folds and simulations are added. The page says if there are none.
	Cheats []string

	sections []section
	appended []Page
}

type section struct {
	title  string
	blocks []Block
}

// A Block is a part of a section: one of this package's texts, tables and charts.
type Block interface {
	view() (view, error)
}

// A view is a block as the template shows it. Only what it has is filled in.
type view struct {
	Title, Note string
	Text        string
	Sentences   Sentences
	Figures     Figures
	Table       *Table
	Legend      []key
	Wide        template.HTML
	Narrow      template.HTML

	cheats []string
}

// Section adds a titled group of blocks. They are read when the page is written.
func (p *Page) Section(title string, blocks ...Block) {
	p.sections = append(p.sections, section{title, slices.Clone(blocks)})
}

// Append puts another page, as it now stands, below this one in the same file. It
// keeps its own verdict and leak mark.
func (p *Page) Append(next *Page) {
	if next != nil {
		p.appended = slices.Concat(p.appended, []Page{*next}, next.appended)
	}
}

// Write writes the page as one HTML file. If a block is faulty it writes nothing.
func (p *Page) Write(w io.Writer) error {
	text, err := p.render()
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// WriteFile is Write to a file.
func (p *Page) WriteFile(path string) error {
	text, err := p.render()
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

func (p *Page) render() ([]byte, error) {
	data := struct {
		Title    string
		Style    template.CSS
		Chapters []chapter
	}{Title: p.Title, Style: template.CSS(pageStyle)}
	for _, page := range append([]Page{*p}, p.appended...) {
		c, err := page.chapter()
		if err != nil {
			return nil, err
		}
		data.Chapters = append(data.Chapters, c)
	}
	var text bytes.Buffer
	err := pageTemplate.Execute(&text, data)
	return text.Bytes(), err
}

// A chapter is one verdict and its sections, as the template shows them.
type chapter struct {
	Page
	Class    string
	Sections []sectionView
}

type sectionView struct {
	Title string
	Views []view
}

func (p *Page) chapter() (chapter, error) {
	c := chapter{Page: *p}
	cheats := slices.Clone(p.Cheats)
	for _, s := range p.sections {
		shown := sectionView{Title: s.title}
		for i, block := range s.blocks {
			if block == nil {
				continue
			}
			v, err := block.view()
			if err != nil {
				return chapter{}, fmt.Errorf("section %q, block %d: %w", s.title, i, err)
			}
			shown.Views = append(shown.Views, v)
			cheats = append(cheats, v.cheats...)
		}
		c.Sections = append(c.Sections, shown)
	}
	slices.Sort(cheats)
	c.Cheats = slices.Compact(cheats)
	switch {
	case len(cheats) > 0 || p.Tone == Warning:
		c.Class = "warning"
	case p.Tone == Good:
		c.Class = "good"
	}
	return c, nil
}
