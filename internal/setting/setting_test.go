package setting_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/internal/fault"
	"github.com/nopeek-go/nopeek/internal/setting"
)

func TestValuesAtTheLimitsPass(t *testing.T) {
	for _, err := range []error{
		setting.Between("Seeds", 0, 0, 9), setting.Between("Seeds", 9, 0, 9), setting.Below("Tail", 0, 0.5),
		setting.NotNegative("K", math.MaxInt), setting.NotNegative("C", math.MaxFloat64), setting.Require(true, "Batch", 1, ""),
	} {
		assert.NoError(t, err)
	}
}

func TestARefusalNamesTheSettingItsValueAndItsLimit(t *testing.T) {
	for want, err := range map[string]error{
		"Seeds is 10, and must lie between 0 and 9":         setting.Between("Seeds", 10, 0, 9),
		"Share is NaN, and must lie between 0 and 1":        setting.Between("Share", math.NaN(), 0, 1),
		"Tail is 0.5, and must be at least 0 and below 0.5": setting.Below("Tail", 0.5, 0.5),
		"Tail is NaN, and must be at least 0 and below 0.5": setting.Below("Tail", math.NaN(), 0.5),
		"K is -1, and must be finite and not negative":      setting.NotNegative("K", -1),
		"C is +Inf, and must be finite and not negative":    setting.NotNegative("C", math.Inf(1)),
		"C is NaN, and must be finite and not negative":     setting.NotNegative("C", math.NaN()),
		"Batch is 3, and must be even":                      setting.Require(false, "Batch", 3, "be even"),
	} {
		assert.ErrorIs(t, err, fault.ErrSetting)
		assert.EqualError(t, err, "bad setting: "+want)
	}
}
