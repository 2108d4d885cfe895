// Package locklab holds the course's own text, so that the command can show it
// from any folder. The locks are in stage1_setnx to stage5_lua: start there.
package locklab

import "embed"

// Module is the import path of the folder that Files stands for.
const Module = "example.com/locklab"

// Files has the source of every lock, and the docs, by their paths in the module.
//
//go:embed lock stage*_* beyond docs
var Files embed.FS
