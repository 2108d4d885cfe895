package main

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The Okabe-Ito colours, which colour-blind readers can tell apart.
var palette = []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}}

// savePlot draws stage 8 beside each library at its setting with the lowest p99.
func savePlot(path string, r race) error {
	shown := []outcome{r.outcomes[ours]}
	for _, peer := range slices.SortedFunc(slices.Values(r.outcomes[firstPeer:]), byP99) {
		library, _, _ := strings.Cut(peer.name, " ")
		if !slices.ContainsFunc(shown, func(o outcome) bool { return strings.HasPrefix(o.name, library) }) {
			shown = append(shown, peer)
		}
	}

	plot.DefaultFont.Variant = "Sans"
	turns := newPanel("Who got the lock", "clients, from the luckiest to the unluckiest", "turns")
	waits := newPanel("How long they waited", "percentile of all waits", "wait (ms)")
	waits.Y.Scale, waits.Y.Tick.Marker = plot.LogScale{}, plain{plot.LogTicks{}}
	for i, o := range shown {
		turnsLine, waitsLine := newLine(i, turnsByClient(o)), newLine(i, waitsByPercentile(o))
		turns.Add(turnsLine)
		waits.Add(waitsLine)
		turns.Legend.Add(o.name, turnsLine)
	}
	turns.Y.Min, turns.Y.Tick.Marker = 0, plain{plot.DefaultTicks{}}
	turns.Legend.Top, turns.Legend.Padding = true, vg.Millimeter

	svg := vgsvg.New(26*vg.Centimeter, 10*vg.Centimeter)
	page := draw.New(svg)
	page.SetColor(color.White) // or a dark theme would hide the text
	page.Fill(page.Path())
	const pad = 4 * vg.Millimeter
	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: 2 * pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	turns.Draw(tiles.At(page, 0, 0))
	waits.Draw(tiles.At(page, 1, 0))

	var file bytes.Buffer
	if _, err := svg.WriteTo(&file); err != nil {
		return fmt.Errorf("draw the plot: %w", err)
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	return p
}

func newLine(index int, points plotter.XYs) *plotter.Line {
	style := draw.LineStyle{Color: palette[index], Width: vg.Points(1.5), Dashes: plotutil.Dashes(index)}
	return &plotter.Line{XYs: points, LineStyle: style}
}

func turnsByClient(o outcome) (points plotter.XYs) {
	for rank, turns := range slices.Backward(slices.Sorted(slices.Values(o.PerClient))) {
		points = append(points, plotter.XY{X: float64(len(o.PerClient) - rank), Y: float64(turns)})
	}
	return points
}

func waitsByPercentile(o outcome) (points plotter.XYs) {
	for percentile := 1.0; percentile <= 100; percentile += 0.5 {
		// A log scale has no zero.
		points = append(points, plotter.XY{X: percentile, Y: max(o.Wait(percentile).Seconds()*1000, 0.01)})
	}
	return points
}

// plain labels ticks without exponents or trailing zeros.
type plain struct{ plot.Ticker }

func (p plain) Ticks(low, high float64) []plot.Tick {
	ticks := p.Ticker.Ticks(low, high)
	for i, tick := range ticks {
		if tick.Label != "" {
			ticks[i].Label = strconv.FormatFloat(tick.Value, 'f', -1, 32)
		}
	}
	return ticks
}
