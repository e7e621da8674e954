// Service serves forecasts, with their explanations, over HTTP.
//
//	service                                  trains on a synthetic market, and serves
//	service -save model.nopeek [FILE...]     trains, writes the model and exits
//	service -model model.nopeek [FILE...]    serves a saved model
//
// Price files are trained on unless -model is given, and are ready to forecast from.
// The routes are:
//
//	GET    /model                    what is forecast, and from what
//	PUT    /assets/{symbol}          start from a history, given as a price file
//	POST   /assets/{symbol}/bars     add one closed bar, as JSON, and get the forecast
//	GET    /assets/{symbol}          the forecast from the last bar
//	DELETE /assets/{symbol}          forget the asset
//
// It has no authentication, and so listens on loopback unless told otherwise. It does not
// say whether a model has an edge: the compare example does.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/split"

	// A saved model opens only if the packages of its parts are linked.
	_ "github.com/nopeek-go/nopeek/baseline"
	_ "github.com/nopeek-go/nopeek/features/prune"
	_ "github.com/nopeek-go/nopeek/lstm"
	_ "github.com/nopeek-go/nopeek/scale"
	_ "github.com/nopeek-go/nopeek/split/conformal"
	_ "github.com/nopeek-go/nopeek/split/tune"
)

const (
	defaultAddress = "127.0.0.1:8080"
	headerTimeout  = 5 * time.Second
	requestTimeout = 30 * time.Second // to read a request, and again to answer it
	drainTimeout   = 10 * time.Second
)

func main() {
	cli.Grace += drainTimeout
	cli.Main("service", run)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("service", "[flags] [FILE...]", stderr)
	address := flags.String("addr", defaultAddress, "the `address` to listen on")
	hosts := flags.String("hosts", "", "`names` that clients may reach it by, with commas between, besides localhost and IP addresses")
	modelPath := flags.String("model", "", "serve the model in `file` instead of training one")
	savePath := flags.String("save", "", "write the trained model to `file` and exit")
	horizon := flags.Int("horizon", 1, "how many `bars` ahead a trained model forecasts")
	prices := cli.PriceFlags(flags)
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if *modelPath != "" && *savePath != "" || *horizon < 1 {
		return fmt.Errorf("%w: give -model or -save but not both, and a -horizon of 1 or more", cli.ErrUsage)
	}

	var assets []*bars.Series
	if len(paths) > 0 {
		assets, err = prices.Load(ctx, stderr, paths...)
	} else if *modelPath == "" {
		fmt.Fprintln(stdout, "Training on SYN1, a synthetic market with a planted edge. Its forecasts say nothing of real prices.")
		assets, err = bars.Market{Seed: 1, Autocorrelation: 0.2}.Panel(1)
	}
	if err != nil {
		return err
	}
	var bundle *features.Bundle
	if *modelPath != "" {
		bundle, err = split.LoadFile[*features.Bundle](*modelPath)
	} else {
		bundle, err = train(ctx, *horizon, assets)
	}
	if err != nil {
		return err
	}
	if *savePath != "" {
		if err := split.SaveFile(*savePath, bundle); err != nil {
			return err
		}
		fmt.Fprintln(stdout, "Wrote", cli.Clean(*savePath))
		return nil
	}

	s := newServer(bundle, prices.Reader)
	for _, history := range assets {
		if _, err := s.start(ctx, history); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Listening on http://%s\n", listener.Addr())
	ownName := (&url.URL{Host: *address}).Hostname()
	return serve(ctx, listener, s.routes(append(strings.Split(*hosts, ","), "localhost", ownName)), stderr)
}

// train fits on every labelled row, as is right once a study has chosen the model.
func train(ctx context.Context, horizon int, assets []*bars.Series) (*features.Bundle, error) {
	set := features.Standard()
	data, _, err := features.Inputs{}.Dataset(ctx, set, label.Direction{Horizon: horizon}, assets...)
	if err != nil {
		return nil, err
	}
	model, err := forest.Boosted{}.Fit(ctx, data.TrainAll())
	if err != nil {
		return nil, err
	}
	return features.NewBundle(set, model)
}

// serve answers requests until ctx is done, and then lets those under way finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, stderr io.Writer) error {
	server := &http.Server{
		Handler:           http.TimeoutHandler(handler, requestTimeout, `{"error": "the request took too long"}`),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      2 * requestTimeout,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          log.New(stderr, "", log.LstdFlags),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := errors.Join(server.Shutdown(drain), server.Close())
	if stopped := <-failed; !errors.Is(stopped, http.ErrServerClosed) {
		return stopped
	}
	return err
}
