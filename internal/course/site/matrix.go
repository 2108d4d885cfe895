package site

import (
	"context"
	"fmt"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
)

// cell is the verdict of a complete search on one stage under one fault.
type cell struct {
	Fault    simulator.Fault `json:"fault"`
	Meaning  string          `json:"meaning"`
	Bounds   string          `json:"bounds"`
	Notes    []string        `json:"notes,omitempty"`
	States   int             `json:"states"`
	Failures []failure       `json:"failures"`
	Unstruck bool            `json:"-"`
}

type failure struct {
	Property simulator.Property `json:"property"`
	Trace    int                `json:"trace"`
}

func matrixBounds() simulator.Bounds {
	return simulator.Bounds{Workers: 2, MaxFaults: 1, Faults: append([]simulator.Fault{simulator.None}, simulator.FaultsFor(1)...)}
}

func completeRow(ctx context.Context, lock course.Lock) ([]simulator.Report, error) {
	row, err := simulator.Matrix(ctx, lock.New, matrixBounds())
	for i, report := range row {
		if !report.Complete {
			return nil, fmt.Errorf("the search under %s was cut short: %s", matrixBounds().Faults[i], report.Stopped)
		}
	}
	return row, err
}

func (d *data) cells(stage string, row []simulator.Report) []cell {
	cells := []cell{}
	for i, report := range row {
		fault := matrixBounds().Faults[i]
		d.bounds = append(d.bounds, report.Bounds)
		c := cell{fault, fault.Meaning(), report.Bounds.String(), report.Notes, report.States, []failure{}, len(report.Unstruck) > 0}
		for _, v := range report.Violations {
			v.Trace.Events = foldWaits(0, v.Trace.Events)
			c.Failures = append(c.Failures, failure{v.Property, d.trace(stage, v.Trace)})
		}
		cells = append(cells, c)
	}
	return cells
}

// MatrixBounds and Properties fill the matrix's legend.
func (p *page) MatrixBounds() string           { return course.MatrixBounds(p.Data.bounds).String() }
func (*page) Properties() []simulator.Property { return simulator.LockProperties() }
