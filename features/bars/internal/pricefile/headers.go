package pricefile

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// role is what a column holds.
type role int

const (
	roleOpen role = iota
	roleHigh
	roleLow
	roleClose
	roleVolume
	roleAdjClose
	roleAdjVolume
	roleSplit     // the ratio of a split on its date, or a cumulative factor
	roleDividends // a cumulative factor that adds dividends
	roleDate
	roleClock
	roleSymbol
	roleSeries // which of a symbol's securities
	roleCount
	// numberRoles is how many roles, from the first, hold prices and volumes.
	numberRoles = roleSplit
	// assetRoles is how many belong to one asset where several stand side by side.
	assetRoles = roleDate
)

func (r role) isVolume() bool { return r == roleVolume || r == roleAdjVolume }

var roleNames = [roleCount]string{
	"open", "high", "low", "close", "volume", "adj close", "adj volume", "adj factor", "total return factor",
	"date", "time", "symbol", "series",
}

// The columns of CRSP and Compustat, whose closes are as traded and are divided by a factor.
const (
	crspCloseNames       = "prc dlyprc mthprc altprc dlyclose"
	compustatCloseNames  = "prccd prccm"
	divisorNames         = "cfacpr dlycumfacpr mthcumfacpr ajexdi ajexm"
	dividendNames        = "trfd trfm"
	cumulativeSplitNames = divisorNames + " adjfactor cumadjfactor 复权因子"
	cumulativeNames      = cumulativeSplitNames + " " + dividendNames
)

// yahooSplitNames stand beside prices that are already adjusted for those splits.
const yahooSplitNames = "stocksplits"

// The names of date columns that say which end of a bar they mark.
const (
	openStampNames = "opentime timeopen starttime timeperiodstart windowstart intervalbegin tsevent"
	endStampNames  = "closetime timeclose endtime closedate enddate timeperiodend"
	// These other columns mark the vendors that stamp the bars of a day at their opens:
	// Interactive Brokers, MetaTrader and Polygon.
	openVendorNames = "barcount tickvol tickvolume vw otc"
)

// vagueSymbolNames name columns that tell assets apart, but make a worse symbol
// for a lone asset than its file's name.
const vagueSymbolNames = "code kode schemecode permno gvkey isin name schemename company fund"

// headerNames lists each role's headers, best first, in lower case and with
// everything but letters removed.
var headerNames = [roleCount]string{
	roleOpen: "open openprice opening openingprice opnpric o pembukaan buka otwarcie eroffnung eroffnungskurs erster ouverture ouv " +
		"apertura abertura acılıs откр 开盘 开盘价 始値 시가 openprc dlyopen prcod",
	roleHigh: "high highprice highest dayhigh hghpric h max tertinggi najwyzszy hoch tageshoch haut plushaut maximo maxima massimo " +
		"yuksek макс 最高 最高价 高値 고가 askhi dlyhigh prchd prchm",
	roleLow: "low lowprice lowest daylow lwpric l min terendah najnizszy tief tagestief bas plusbas minimo minima " +
		"dusuk мин 最低 最低价 安値 저가 bidlo dlylow prcld prclm",
	roleClose: "close closeprice closing closingprice closelast clspric c penutupan tutup zamkniecie schluss schlusskurs cloture cierre " +
		"fechamento chiusura kapanıs 收盘 收盘价 終値 종가 nav netassetvalue navpershare last lastprice pxlast settle price terakhir ostatnio zuletzt " +
		"dernier ultimo simdi цена kurs harga " + crspCloseNames + " " + compustatCloseNames + " ltp value",
	roleVolume: "volume tickvol tickvolume vol v volumen wolumen volumefrom totaltradedquantity tottrdqty ttltradgvol sharestraded " +
		"noofshares stuck hac объем 成交量 出来高 거래량 ttltrdqnty dlyvol mthvol cshtrd cshtrm",
	roleAdjClose: "adjclose adjustedclose adjclosingprice closeadj closeadjusted adjcloseprice adjustedcloseprice adjustedclosingprice adjusted " +
		"adjustmentclose adjnav adjustednav adjschluss adjschlusskurs cierreajustado clotureajustee fechamentoajustado 調整後終値",
	roleAdjVolume: "adjvolume adjustedvolume adjustmentvolume",
	roleSplit:     "split splits splitcoefficient splitratio splitfactor " + yahooSplitNames + " adjustmentfactor " + cumulativeSplitNames,
	roleDividends: dividendNames,
	roleDate: "datetime " + openStampNames + " date tradedate tradingdate traddt navdate pricedate observationdate datadate dlycaldt mthcaldt caldt " +
		"dtyyyymmdd tanggal data datum fecha tarih дата 日期 日付 날짜 timestamp time gmttime localtime unixtimestamp unixtime unix epoch " +
		"snappedat ts t dt ds " + endStampNames + " day week month period index",
	roleClock:  "time timehhmmss zeit uhrzeit heure hora czas waktu jam",
	roleSymbol: "permno symbol ticker tckrsymb tic tscode uniqueid stock instrument asset pair " + vagueSymbolNames,
	roleSeries: "series sctysrs iid",
}

// headerRanks gives, for each role, the place of each header in its list.
var headerRanks = sync.OnceValue(func() (ranks [roleCount]map[string]int) {
	for r, names := range headerNames {
		ranks[r] = map[string]int{}
		for rank, name := range strings.Fields(names) {
			if _, listed := ranks[r][plainName(name)]; !listed {
				ranks[r][plainName(name)] = rank
			}
		}
	}
	return ranks
})

// plainName keeps a header's letters, in lower case and without accents.
func plainName(header string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(header))
}

func isNamed(header, names string) bool {
	return slices.Contains(strings.Fields(names), plainName(header))
}

// mentions reports whether a header holds one of some fragments.
func mentions(header, fragments string) bool {
	name := plainName(header)
	return slices.ContainsFunc(strings.Fields(fragments), func(fragment string) bool { return strings.Contains(name, fragment) })
}

func mentionsAdjustment(header string) bool {
	return mentions(header, "adj ajust aggiust bereinigt cfacpr 調整 复权") && !mentions(header, "unadj")
}

// summaryNames label the rows that spreadsheets add below a table.
const summaryNames = "total totals grandtotal subtotal sum average avg mean median min max minimum maximum highest lowest count stdev std summe jumlah"

// derivedWords mark a column that is computed from a price, like "Prev Close".
const derivedWords = "prev previous prior pre yesterday yest next tomorrow change chg pct percent return diff ma sma ema avg average lag log " +
	"predicted forecast target interest int time date w wk week taker quote"

// splitHeader reads a header with an extra part, like "AAPL.Close" or "Volume
// (BTC)". It returns the known name and the extra part, or two empty strings.
func splitHeader(header string) (name, extra string) {
	words := strings.FieldsFunc(header, func(r rune) bool { return strings.ContainsRune(" ._:,'()[]", r) })
	if len(words) > 6 {
		name = words[0] + words[1]
		if isNamed(name, "adjclose") {
			return name, "" // a table copied from a web page brings its help text along
		}
		return "", ""
	}
	for n := min(len(words)-1, 2); n > 0; n-- {
		for _, cut := range [][2][]string{{words[:n], words[n:]}, {words[len(words)-n:], words[:len(words)-n]}} {
			name = strings.Join(cut[0], " ")
			derived := slices.ContainsFunc(cut[1], func(word string) bool {
				isTicker := len(word) <= 2 && word == strings.ToUpper(word) && plainName(word) != ""
				return strings.Contains(word, "%") || isNamed(word, derivedWords) && !isTicker
			})
			if !derived && isNamed(name, "open high low close volume adjclose adjustedclose adjusted date datetime timestamp") {
				return name, strings.Join(cut[1], ".")
			}
		}
	}
	return "", ""
}
