package pricefile

import (
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// parseNumber reads a cell whose decimal mark is '.' or ','. A missing value is NaN.
func parseNumber(cell string, mark byte) (float64, bool) {
	if v, ok := parsePlain(cell, mark); ok {
		return v, true
	}
	if isMissing(cell) {
		return math.NaN(), true
	}
	digits, exponent, negative, ok := stripAffixes(cell)
	if !ok {
		return 0, false
	}
	var buffer [64]byte
	plain, ok := stripGrouping(buffer[:0], digits, mark)
	if !ok {
		return 0, false
	}
	v, err := strconv.ParseFloat(string(append(plain, exponent...)), 64)
	if negative {
		v = -v
	}
	return v, err == nil
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// parsePlain reads up to 19 bytes of digits with at most one mark, giving the
// same bits as strconv.ParseFloat. Nearly every cell of a large file is such.
func parsePlain(cell string, mark byte) (float64, bool) {
	if len(cell) > 19 {
		return 0, false
	}
	var digits uint64
	i := 0
	for ; i < len(cell) && isDigit(cell[i]); i++ {
		digits = digits*10 + uint64(cell[i]-'0')
	}
	if i == len(cell) || i == 0 || cell[i] != mark {
		return float64(digits), i == len(cell) && i > 0
	}
	fraction := cell[i+1:]
	for i := range len(fraction) {
		if !isDigit(fraction[i]) {
			return 0, false
		}
		digits = digits*10 + uint64(fraction[i]-'0')
	}
	return divide(digits, powersOfTen[len(fraction)]), true
}

// divide returns a/b correctly rounded, for a power of ten b.
func divide(a, b uint64) float64 {
	if a < 1<<53 {
		return float64(int64(a)) / float64(int64(b)) // both are exact
	}
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a <<= shiftA
	quotient, remainder := bits.Div64(a>>2, a<<62, b<<shiftB)
	// The quotient has 62 or 63 bits. Its lowest records any remainder, so that
	// converting it rounds as the exact value would.
	quotient |= min(remainder, 1)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+shiftB-shiftA-62)<<52)
}

func isMissing(cell string) bool {
	for _, word := range [...]string{"", "null", "nan", "na", "n/a", "n.a.", "<na>", "none", "nil", "nd", "-", "--", "–", "—", ".", `\N`} {
		if len(cell) == len(word) && strings.EqualFold(cell, word) {
			return true
		}
	}
	return len(cell) >= 4 && strings.EqualFold(cell[:4], "#n/a") // Bloomberg adds a reason
}

var (
	magnitudes = map[byte]string{'K': "e3", 'k': "e3", 'M': "e6", 'm': "e6", 'B': "e9", 'b': "e9", 'T': "e12"}
	// currencyCode matches the letters of USD, US$, R$, Rp, Rs., kr and zł.
	currencyCode = regexp.MustCompile(`^(?:[A-Z]{3}|[A-Z]{1,2}\$|R[ps]\.?|kr\.?|zł)$`)
)

// stripAffixes takes the sign, currency and magnitude or exponent off a number.
// It fails on any other text around the digits.
func stripAffixes(cell string) (digits, exponent string, negative, ok bool) {
	first := strings.IndexAny(cell, "0123456789")
	last := strings.LastIndexAny(cell, "0123456789")
	if first < 0 {
		return "", "", false, false
	}
	if first > 0 && (cell[first-1] == '.' || cell[first-1] == ',') && !currencyCode.MatchString(cell[:first]) {
		first--
	}
	before := cell[:first]
	digits = cell[first : last+1]
	after := strings.TrimLeftFunc(strings.TrimPrefix(cell[last+1:], "."), unicode.IsSpace)
	if e := strings.IndexAny(digits, "eE"); e >= 0 {
		exponent = digits[e:]
		digits = digits[:e]
	} else if len(after) == 1 && magnitudes[after[0]] != "" {
		exponent = magnitudes[after[0]]
		after = ""
	}
	for _, affix := range [...]string{before, after} {
		negative = negative || strings.ContainsAny(affix, "-−(")
		affix = strings.TrimFunc(affix, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("+-−()", r) })
		if strings.TrimFunc(affix, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) != "" && !currencyCode.MatchString(affix) {
			return "", "", false, false
		}
	}
	return digits, exponent, negative, true
}

// stripGrouping appends digits to dst with a decimal point and no grouping. Groups
// must be of three digits, or two before the last as in India, so that a number
// written with the other decimal mark is refused.
func stripGrouping(dst []byte, digits string, mark byte) ([]byte, bool) {
	whole, fraction, _ := strings.Cut(digits, string(mark))
	run, groups := 0, 0
	for _, r := range whole {
		switch {
		case r >= '0' && r <= '9':
			dst = append(dst, byte(r))
			run++
		case !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r), run == 0, run > 3, groups > 0 && run == 1, whole[0] == '0':
			return nil, false
		default:
			run = 0
			groups++
		}
	}
	ok := (groups == 0 || run == 3) && strings.TrimLeft(fraction, "0123456789") == ""
	return append(append(dst, '.'), fraction...), ok
}

// anyNumber reads a cell under either decimal mark, and returns NaN if it is no number.
func anyNumber(cell string) float64 {
	for _, mark := range []byte(".,") {
		if v, ok := parseNumber(cell, mark); ok {
			return v
		}
	}
	return math.NaN()
}

func isNumber(cell string) bool { return !math.IsNaN(anyNumber(cell)) }
