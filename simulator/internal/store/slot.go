package store

import (
	"slices"
	"strings"
)

// crossesSlots tells whether a script's keys differ in their hash tags. Only by
// chance would a Cluster put them in one slot, and only then run the script.
func crossesSlots(commands [][]string, changes []Change) bool {
	var tags []string
	for _, args := range commands {
		if RunsScript(args) {
			for _, key := range args[3:][:min(max(atoi(args[2]), 0), len(args)-3)] {
				tags = append(tags, hashTag(key))
			}
		}
	}
	for _, change := range changes {
		tags = append(tags, hashTag(change.After.Name))
	}
	return len(slices.Compact(tags)) > 1
}

// hashTag returns the part of a key from which its slot comes.
func hashTag(key string) string {
	_, afterBrace, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(afterBrace, "}"); closed && tag != "" {
		return tag
	}
	return key
}
