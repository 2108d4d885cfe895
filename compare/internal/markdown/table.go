// Package markdown writes the tables that the docs publish.
package markdown

import (
	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
)

// Table returns an empty table that prints as Markdown.
func Table(headers ...string) *table.Table {
	cell := lipgloss.NewStyle().Padding(0, 1)
	return table.New().Border(lipgloss.MarkdownBorder()).BorderTop(false).BorderBottom(false).
		StyleFunc(func(int, int) lipgloss.Style { return cell }).Headers(headers...)
}
