package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress is a progress bar that draws only on a terminal. It is safe for
// concurrent use.
type Progress struct {
	mutex sync.Mutex
	bar   *progressbar.ProgressBar // nil off a terminal and once closed
}

const progressSteps = 1000

// NewProgress starts a bar on stderr. Close it before printing results.
func NewProgress(stderr io.Writer, description string) *Progress {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return &Progress{}
	}
	return drawProgress(stderr, description)
}

func drawProgress(w io.Writer, description string) *Progress {
	return &Progress{bar: progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(Clean(description)),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish())}
}

// Set shows that a share of the work, from 0 to 1, is done.
func (p *Progress) Set(share float64) {
	// The last step is left to Close, since a full bar draws no more.
	p.draw(func() error { return p.bar.Set(min(max(int(share*progressSteps), 0), progressSteps-1)) })
}

// Step shows that done of total steps are done.
func (p *Progress) Step(done, total int) { p.Set(float64(done) / float64(max(total, 1))) }

// Describe changes the text beside the bar.
func (p *Progress) Describe(description string) {
	p.draw(func() error {
		p.bar.Describe(Clean(description))
		return nil
	})
}

// Close wipes the bar from the terminal. Later calls do nothing.
func (p *Progress) Close() {
	p.draw(func() error {
		bar := p.bar
		p.bar = nil
		return bar.Finish()
	})
}

// draw gives up on the bar, and not on the work, if the terminal fails.
func (p *Progress) draw(update func() error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil && update() != nil {
		p.bar = nil
	}
}
