package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// launch runs the program on a free loopback port until the test ends, and returns its URL.
func launch(t *testing.T, args ...string) string {
	printed, stdout := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(t.Context(), append(args, "-addr", "127.0.0.1:0"), stdout, io.Discard)
		stdout.Close()
	}()
	t.Cleanup(func() { assert.NoError(t, <-done) })
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			return url
		}
	}
	t.Fatal("the service did not start")
	return ""
}

type reply struct {
	forecast
	Error  string
	status int
}

func send(t *testing.T, method, url, body string, header ...string) (r reply) {
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	if request.Close = true; header != nil {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	if r.status = response.StatusCode; response.Header.Get("Content-Type") == "application/json" {
		require.NoError(t, json.NewDecoder(response.Body).Decode(&r))
	}
	return r
}

func priceFile(s *bars.Series) string {
	file := []byte("Date,Open,High,Low,Close,Volume\n")
	for i := range s.Len() {
		b := s.Bar(i)
		file = fmt.Appendf(file, "%s,%v,%v,%v,%v,%.0f\n", s.Format(b.End), b.Open, b.High, b.Low, b.Close, b.Volume)
	}
	return string(file)
}

func barJSON(b bars.Bar) string { return string(must(json.Marshal(b))) }

func TestServedForecastsEqualTheBatchOfTheProgramThatTrained(t *testing.T) {
	folder, ctx := t.TempDir(), t.Context()
	series := must(bars.Market{Seed: 3, Bars: 400}.Series())
	prices, path := filepath.Join(folder, "past.csv"), filepath.Join(folder, "model.nopeek")
	require.NoError(t, os.WriteFile(prices, []byte(priceFile(series.Slice(0, 390))), 0o600))
	past := must(features.Dataset(features.Standard(), label.Return{}, series.Slice(0, 390))).TrainAll()
	saved := func(model split.Model, err error) error {
		return split.SaveFile(path, must(features.NewBundle(features.Standard(), must(model, err))))
	}
	for name, save := range map[string]func() error{
		"its own trees":  func() error { return run(ctx, []string{"-save", path, prices}, io.Discard, io.Discard) },
		"a linear model": func() error { return saved(scale.Then(scale.Standard{}, baseline.Ridge{}).Fit(ctx, past)) },
		"a network": func() error {
			return saved(scale.Then(scale.Standard{}, lstm.Network{Window: 5, Epochs: 1}).Fit(ctx, past))
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, save())
			var batch split.Prediction
			data := must(features.Dataset(features.Standard(), label.Return{}, series))
			require.NoError(t, must(split.LoadFile[*features.Bundle](path)).Model().Predict(ctx, &batch, data))

			url := launch(t, "-model", path) + "/assets/ACME"
			first := send(t, "PUT", url, priceFile(series.Slice(0, 388)))
			require.Equal(t, http.StatusOK, first.status, first.Error)
			assert.True(t, first.InSample)
			for i := 388; i < 392; i++ {
				got := send(t, "POST", url+"/bars", barJSON(series.Bar(i)))
				require.Equal(t, batch.Row(i-60), got.Outputs, got.Error)
				assert.Equal(t, i < 389, got.InSample)
				sum := got.Explanation.Base
				for _, p := range got.Explanation.Parts {
					sum += p.Effect
				}
				assert.Len(t, got.Explanation.Parts, 19)
				assert.InDelta(t, got.Explanation.Value, sum, 1e-5)
			}
		})
	}
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	url := launch(t)
	before := send(t, "GET", url+"/assets/SYN1", "")
	require.Len(t, before.Outputs, 3)
	next := bars.Bar{End: before.At.Add(24 * time.Hour), Open: 100, High: 101, Low: 99, Close: 100, Volume: 5}
	late, negative := next, next
	late.End, negative.Low = before.At, -1
	const push = "/assets/SYN1/bars"
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", push, barJSON(late), 422},
		{"POST", push, barJSON(negative), 422},
		{"POST", push, barJSON(next) + barJSON(next), 400},
		{"POST", push, `{"end": "2030-01-01T00:00:00Z", "close": 5}`, 400},
		{"POST", push, `{"end": "2030-01-01T00:00:00Z", "close": 5, "volume": 1}`, 400},
		{"POST", push, `{"price": 5}`, 400},
		{"POST", push, strings.Repeat(" ", maxBarBytes) + barJSON(next), 413},
		{"POST", "/assets/NONE/bars", barJSON(next), 404},
		{"PUT", "/assets/SYN1", "not prices", 400},
		{"PUT", "/assets/SYN1", priceFile(must(bars.Market{Bars: 30}.Series())), 422},
		{"PUT", "/assets/SYN1", strings.Repeat("\n", maxHistoryBytes+1), 413},
		{"PUT", "/assets/" + strings.Repeat("A", maxSymbolBytes+1), "", 400},
	} {
		got := send(t, c.method, url+c.path, c.body)
		assert.Equal(t, c.status, got.status, "%.80s: %s", c.body, got.Error)
		assert.NotEmpty(t, got.Error)
	}
	assert.Equal(t, 403, send(t, "POST", url+push, barJSON(next), "Sec-Fetch-Site", "cross-site").status)
	assert.Equal(t, before, send(t, "GET", url+"/assets/SYN1", ""))

	assert.Equal(t, 200, send(t, "GET", url+"/model", "").status)
	assert.Equal(t, next.End, send(t, "POST", url+push, barJSON(next)).At)
	assert.Equal(t, 200, send(t, "DELETE", url+"/assets/SYN1", "").status)
	assert.Equal(t, 404, send(t, "GET", url+"/assets/SYN1", "").status)
}

func TestStalledUploadsDelayNoOther(t *testing.T) {
	url := launch(t)
	for i := range 3 * maxParsing {
		stalled := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))
		defer stalled.Close()
		fmt.Fprintf(stalled, "PUT /assets/S%d HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", i, maxHistoryBytes)
		require.Contains(t, must(bufio.NewReader(stalled).ReadString('\n')), "100 Continue", "the service is reading the body")
		fmt.Fprint(stalled, "Date,Close\n"[:i%2*5])
	}
	assert.Equal(t, 200, send(t, "PUT", url+"/assets/ACME", priceFile(must(bars.Market{Bars: 100}.Series()))).status)
}

func TestUploadsShareALimitOnMemory(t *testing.T) {
	s := newServer(must(train(t.Context(), 1, must(bars.Market{Bars: 400}.Panel(1)))), bars.Reader{})
	file := priceFile(must(bars.Market{Bars: 100}.Series()))
	put := func() int {
		response := httptest.NewRecorder()
		s.routes(nil).ServeHTTP(response, httptest.NewRequest("PUT", "http://127.0.0.1/assets/ACME", strings.NewReader(file)))
		return response.Code
	}
	s.pending.Store(maxPendingBytes - int64(len(file)) + 1)
	assert.Equal(t, 429, put())
	s.pending.Add(-1)
	assert.Equal(t, []int{200, 200}, []int{put(), put()})
}

// Every request goes to the test's own listener; only its Host header differs.
func TestOnlyKnownHostsAreAnswered(t *testing.T) {
	url := launch(t, "-hosts", "forecasts.test,other.test")
	status := func(method, host string) int {
		request := must(http.NewRequestWithContext(t.Context(), method, url+"/assets/SYN1", nil))
		request.Host = host
		request.Close = true
		request.Header.Set("Origin", "http://"+host)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	for _, host := range []string{"foreign.test", "foreign.test:8080", "localhost.foreign.test", "127.0.0.1.foreign.test:80"} {
		assert.Equal(t, []int{403, 403}, []int{status("DELETE", host), status("GET", host)}, host)
	}
	for _, host := range []string{"localhost:8080", "LOCALHOST", "127.0.0.1", "[::1]:8080", "other.test:443"} {
		assert.Equal(t, 200, status("GET", host), host)
	}
}

// closing tells when a server has begun to shut down.
type closing struct {
	net.Listener
	closed context.CancelFunc
}

func (c closing) Close() error {
	c.closed()
	return c.Listener.Close()
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	shuttingDown, closed := context.WithCancel(t.Context())
	listener, done := closing{must(net.Listen("tcp", "127.0.0.1:0")), closed}, make(chan error)
	go func() {
		done <- serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			stop()
			<-shuttingDown.Done()
			w.WriteHeader(http.StatusAccepted)
		}), io.Discard)
	}()
	assert.Equal(t, http.StatusAccepted, send(t, "GET", "http://"+listener.Addr().String(), "").status)
	assert.NoError(t, <-done)
}

func TestCommandLine(t *testing.T) {
	assert.True(t, netip.MustParseAddrPort(defaultAddress).Addr().IsLoopback())
	damaged := filepath.Join(t.TempDir(), "damaged")
	require.NoError(t, os.WriteFile(damaged, []byte("not a model"), 0o600))
	failure := func(args ...string) error {
		return run(t.Context(), append(args, "-addr", "127.0.0.1:0"), io.Discard, io.Discard)
	}
	assert.ErrorIs(t, failure("-model", damaged), split.ErrFormat)
	assert.ErrorIs(t, failure("-model", damaged+"-not-there"), os.ErrNotExist)
	assert.ErrorIs(t, failure("-model", damaged, "-save", damaged), cli.ErrUsage)
}
