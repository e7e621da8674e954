package pricefile

import (
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
)

func TestMain(m *testing.M) {
	fixture.SeedProperties()
	m.Run()
}
