package cli

import (
	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
)

type listing struct {
	Locks      []course.Lock `json:"locks"`
	Faults     []entry       `json:"faults"`
	Properties []entry       `json:"properties"`
}

type entry struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "Name every lock, fault and property",
		Example:           "  locklab list",
		Args:              needs("no arguments", 0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			all := listing{Locks: a.locks()}
			for _, fault := range withNone(simulator.AllFaults()) {
				all.Faults = append(all.Faults, entry{string(fault), fault.Meaning()})
			}
			for _, p := range simulator.AllProperties() {
				all.Properties = append(all.Properties, entry{string(p), p.Meaning()})
			}
			return a.print(all, func() string {
				return sections(a.lockTable(), a.entryTable("Faults", all.Faults), a.entryTable("What can break", all.Properties))
			})
		},
	}
}

var groupTitles = map[course.Group]string{
	course.Basic: "The five stages", course.Beyond: "Past stage 5", course.Answer: "Later questions", course.Pitfall: "Pitfalls", course.Variant: "No mistake",
	course.Own: "Yours",
}

func (a *app) lockTable() string {
	rows := [][]string{a.titles(groupTitles[course.Basic], "", "Its lesson")}
	group := course.Basic
	for _, l := range a.locks() {
		if l.Group != group {
			group = l.Group
			rows = append(rows, nil, a.titles(groupTitles[group]))
		}
		rows = append(rows, []string{"  " + l.Name, l.Idea, lessonOf(l)})
	}
	return a.columns(rows, 2)
}

func lessonOf(l course.Lock) string {
	switch l.Fault {
	case "":
		return "edit " + l.Folder() + "/"
	case simulator.None:
		return string(l.Property) + ", no fault"
	}
	return string(l.Property) + " under " + string(l.Fault)
}

func (a *app) entryTable(title string, entries []entry) string {
	var rows [][]string
	for _, t := range entries {
		rows = append(rows, []string{"  " + t.Name, t.Meaning})
	}
	return a.say(screen.Strong, title) + a.columns(rows, 2)
}
