package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"example.com/locklab"
	"example.com/locklab/internal/course"
	"example.com/locklab/internal/course/align"
	"github.com/spf13/cobra"
)

type difference struct {
	Left      course.Lock      `json:"left"`
	Right     course.Lock      `json:"right"`
	Rows      []align.Row      `json:"rows"` // of their main files
	MoreFiles []fileDifference `json:"more_files,omitempty"`
}

type fileDifference struct {
	Left  string      `json:"left,omitempty"`
	Right string      `json:"right,omitempty"`
	Rows  []align.Row `json:"rows"`
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff LOCK LOCK",
		Short: "Show the code of two locks side by side",
		Long: "Diff shows every file of two locks side by side. It leaves out the package comment, " +
			"which tells how a stage breaks: try to find that in the code.",
		Example: `  locklab diff stage4 stage5
  locklab diff stage2 stage3 --changes`,
		Args:              needs("two locks", 2, 2),
		ValidArgsFunction: a.completeLocks(2),
	}
	changes := cmd.Flags().Bool("changes", false, "leave out the imports, and the lines far from any change")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		left, err := a.find(args[0])
		if err != nil {
			return err
		}
		right, err := a.find(args[1])
		if err != nil {
			return err
		}
		start := atPackage
		switch {
		case a.json:
			start = atTop
		case *changes:
			start = afterImports
		}
		var files []fileDifference
		for _, pair := range course.PairFiles(left, right) {
			files = append(files, compareFiles(pair, start))
		}
		return a.print(difference{left, right, files[0].Rows, files[1:]}, func() string { return a.tellDifference(files, *changes) })
	}
	return cmd
}

// A startRule says where the shown part of a Go file begins.
type startRule func(*ast.File) token.Pos

func atTop(file *ast.File) token.Pos     { return file.FileStart }
func atPackage(file *ast.File) token.Pos { return file.Package }

// afterImports needs a file that was parsed no further than those.
func afterImports(file *ast.File) token.Pos { return file.End() + token.Pos(len("\n\n")) }

func compareFiles(pair course.FilePair, start startRule) fileDifference {
	left, leftSkipped := excerpt(pair.Left, start)
	right, rightSkipped := excerpt(pair.Right, start)
	rows := align.Lines(left, right)
	renumber := func(line *align.Line, skipped int) {
		if line.Number > 0 {
			line.Number += skipped
		}
	}
	for i := range rows {
		renumber(&rows[i].Left, leftSkipped)
		renumber(&rows[i].Right, rightSkipped)
	}
	return fileDifference{pair.Left, pair.Right, rows}
}

// excerpt returns a file from its start on, and the number of lines before that.
func excerpt(name string, start startRule) (text string, skipped int) {
	source, _ := locklab.Files.ReadFile(name) // the missing side of a pair is empty
	text = strings.ReplaceAll(string(source), "\r\n", "\n")
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if err != nil {
		return text, 0
	}
	at := min(int(start(file)-file.FileStart), len(text))
	at = strings.LastIndexByte(text[:at], '\n') + 1
	return text[at:], strings.Count(text[:at], "\n")
}
