package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

const (
	maxHistoryBytes = 8 << 20
	maxBarBytes     = 4 << 10
	maxSymbolBytes  = 64
	maxAssets       = 5000
	maxParsing      = 4         // histories that are parsed at once
	maxPendingBytes = 256 << 20 // of all uploads under way
)

var (
	errUnknown = errors.New("unknown asset")
	errRequest = errors.New("bad request")
	errFull    = errors.New("no room")
	errHost    = errors.New("unknown host")
)

// A server shares one model between all assets. Only their streams need locks.
type server struct {
	bundle    *features.Bundle
	record    split.Record
	explainer shap.Explainer // nil if the model needs background rows
	reader    bars.Reader
	parsing   chan struct{}
	pending   atomic.Int64 // bytes of uploads in memory

	mu     sync.Mutex
	assets map[string]*asset
}

func newServer(bundle *features.Bundle, reader bars.Reader) *server {
	s := &server{bundle: bundle, record: split.Inspect(bundle.Model()), reader: reader,
		parsing: make(chan struct{}, maxParsing), assets: map[string]*asset{}}
	if explainer, err := shap.New(bundle.Model(), nil); err == nil {
		s.explainer = explainer
	}
	return s
}

// routes answers requests that are addressed to one of hosts, or to an IP address.
func (s *server) routes(hosts []string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /model", endpoint(s.describe))
	mux.Handle("PUT /assets/{symbol}", http.MaxBytesHandler(endpoint(s.putHistory), maxHistoryBytes))
	mux.Handle("POST /assets/{symbol}/bars", http.MaxBytesHandler(endpoint(s.postBar), maxBarBytes))
	mux.Handle("GET /assets/{symbol}", endpoint(s.getForecast))
	mux.Handle("DELETE /assets/{symbol}", endpoint(s.forget))
	// Otherwise any page open in a browser on this machine could push bars.
	return http.NewCrossOriginProtection().Handler(onlyHosts(hosts, mux))
}

// onlyHosts stops DNS rebinding, by which a site points its own name at this machine,
// so that its pages count as the same origin.
func onlyHosts(hosts []string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		listed := slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, name) })
		if !listed && net.ParseIP(name) == nil {
			fail(w, fmt.Errorf("%w: to be reached as %q, start the service with that name in -hosts", errHost, name))
			return
		}
		next.ServeHTTP(w, r)
	}
}

// endpoint sends a result or an error as JSON.
func endpoint[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := answer(r)
		if err != nil {
			fail(w, err)
			return
		}
		respond(w, http.StatusOK, result)
	}
}

func fail(w http.ResponseWriter, err error) {
	respond(w, status(err), map[string]string{"error": err.Error()})
}

func respond[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = cli.JSON(w, body) // fails only if the client has gone
}

func status(err error) int {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	switch {
	case errors.Is(err, errUnknown):
		return http.StatusNotFound
	case errors.Is(err, errHost):
		return http.StatusForbidden
	case errors.Is(err, errFull):
		return http.StatusTooManyRequests
	case errors.Is(err, errRequest):
		return http.StatusBadRequest
	case errors.Is(err, split.ErrData), errors.Is(err, split.ErrMismatch), errors.Is(err, split.ErrTooFew):
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}

type description struct {
	Task    split.Task `json:"task"`
	Columns []string   `json:"columns"`
	WarmUp  int        `json:"warm_up"`
	Window  int        `json:"window"`
}

func (s *server) describe(*http.Request) (description, error) {
	set := s.bundle.Features()
	return description{s.record.Task, set.Names(), set.WarmUp(), s.bundle.Window()}, nil
}

// An upload is charged only for the bytes that have arrived, so a stalled one delays no other.
type upload struct {
	data    bytes.Buffer
	charged int64
	pending *atomic.Int64
}

func (u *upload) Write(p []byte) (int, error) {
	u.charged += int64(len(p))
	if u.pending.Add(int64(len(p))) > maxPendingBytes {
		return 0, fmt.Errorf("%w: the uploads under way hold %d MiB; try again", errFull, maxPendingBytes>>20)
	}
	return u.data.Write(p)
}

func (u *upload) release() { u.pending.Add(-u.charged) }

func (s *server) putHistory(r *http.Request) (*forecast, error) {
	symbol := r.PathValue("symbol")
	if len(symbol) > maxSymbolBytes {
		return nil, fmt.Errorf("%w: a symbol has at most %d bytes", errRequest, maxSymbolBytes)
	}
	file := &upload{pending: &s.pending}
	defer file.release()
	if _, err := io.Copy(file, r.Body); err != nil {
		return nil, fmt.Errorf("%w: %w", errRequest, err)
	}
	select {
	case s.parsing <- struct{}{}:
		defer func() { <-s.parsing }()
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	series, err := s.reader.Read(r.Context(), &file.data, symbol)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRequest, err)
	}
	if len(series) != 1 {
		return nil, fmt.Errorf("%w: the file holds %d assets, not one", errRequest, len(series))
	}
	return s.start(r.Context(), series[0].Named(symbol))
}

// start puts a new stream in place of any other of that symbol, once it has given a forecast.
func (s *server) start(ctx context.Context, history *bars.Series) (*forecast, error) {
	a, err := s.newAsset(ctx, history)
	if err != nil {
		return nil, err
	}
	result, err := s.forecast(ctx, a)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.assets[history.Symbol()] == nil && len(s.assets) == maxAssets {
		return nil, fmt.Errorf("%w: the limit is %d assets", errFull, maxAssets)
	}
	s.assets[history.Symbol()] = a
	return result, nil
}

func (s *server) find(r *http.Request) (*asset, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.assets[r.PathValue("symbol")]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("%w: PUT its history first", errUnknown)
}

func (s *server) postBar(r *http.Request) (*forecast, error) {
	a, err := s.find(r)
	if err != nil {
		return nil, err
	}
	bar, err := a.readBar(r.Body)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRequest, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.stream.Push(bar); err != nil {
		return nil, err
	}
	return s.forecast(r.Context(), a)
}

// readBar refuses a bar that lacks fields, which would otherwise pass as zeros.
func (a *asset) readBar(body io.Reader) (bars.Bar, error) {
	var bar struct {
		End                    time.Time
		Open, High, Low, Close float64
		Volume                 *float64
	}
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&bar); err != nil {
		return bars.Bar{}, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return bars.Bar{}, errors.New("send one bar at a time")
	}
	if bar.Volume == nil && a.hasVolume || bar.High == 0 && !a.closeOnly {
		return bars.Bar{}, errors.New("the bar needs every field that its history has")
	}
	result := bars.Bar{End: bar.End, Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close}
	if bar.Volume != nil {
		result.Volume = *bar.Volume
	}
	return result, nil
}

func (s *server) getForecast(r *http.Request) (*forecast, error) {
	a, err := s.find(r)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return s.forecast(r.Context(), a)
}

func (s *server) forget(r *http.Request) (struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.assets, r.PathValue("symbol"))
	return struct{}{}, nil
}
