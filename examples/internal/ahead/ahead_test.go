package ahead

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics"
)

func TestSamplesAreFullWindowsOfReturnsForThePublishedNetwork(t *testing.T) {
	asset, err := bars.Market{Bars: FewestBars + 9}.Series()
	require.NoError(t, err)
	data, err := Dataset(t.Context(), asset)
	require.NoError(t, err)
	require.Equal(t, 10, data.Len())

	window := make([]float64, Window)
	assert.Equal(t, Window, data.Window(window, 0, Window))
	assert.InDeltaSlice(t, metrics.Returns(asset.Closes())[:Window], window, 1e-15)
	assert.InDelta(t, asset.Bar(Window+12).Close/asset.Bar(Window).Close-1, data.TrainAll().Targets()[0], 1e-15)

	network := Network()
	network.Epochs, network.Patience = 1, lstm.Off
	model, err := network.Fit(t.Context(), data.TrainAll())
	require.NoError(t, err)
	assert.Equal(t, 54_275, model.Parameters())
}
