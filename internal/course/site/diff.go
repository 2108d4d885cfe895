package site

import (
	"go/parser"
	"go/token"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/align"
)

// fileDiff sets two files side by side. It leaves out their text, which the page holds already.
type fileDiff struct {
	Files [2]string `json:"files"` // empty for a side that has no such file
	Heads [2]int    `json:"heads"` // the line on which each file's imports end
	Rows  []diffRow `json:"rows"`
}

// diffRow says which sides have their next line in a row. The script knows these bits too.
type diffRow int

const (
	hasLeft diffRow = 1 << iota
	hasRight
	changed
)

// addDiffs compares each stage with each. The stages are the first of the locks.
func (p *page) addDiffs(locks []course.Lock) error {
	stages := p.Data.Numbered()
	for i := range stages {
		stages[i].Diffs = map[string][]fileDiff{}
		for j, other := range stages {
			for _, pair := range course.PairFiles(locks[i], locks[j]) {
				diff, err := p.diff(pair)
				if err != nil {
					return err
				}
				stages[i].Diffs[other.Name] = append(stages[i].Diffs[other.Name], diff)
			}
		}
	}
	return nil
}

func (p *page) diff(pair course.FilePair) (diff fileDiff, err error) {
	diff.Files = [2]string{pair.Left, pair.Right}
	var texts [2]string
	for side, file := range diff.Files {
		if file == "" {
			continue
		}
		if texts[side], err = p.source(file); err != nil {
			return diff, err
		}
		positions := token.NewFileSet()
		head, err := parser.ParseFile(positions, file, texts[side], parser.ImportsOnly)
		if err != nil {
			return diff, err
		}
		diff.Heads[side] = positions.Position(head.End()).Line
	}
	for _, row := range align.Lines(texts[0], texts[1]) {
		diff.Rows = append(diff.Rows, hasLeft.when(row.Left.Number > 0)|hasRight.when(row.Right.Number > 0)|changed.when(row.Changed))
	}
	return diff, nil
}

func (bit diffRow) when(set bool) diffRow {
	if set {
		return bit
	}
	return 0
}
