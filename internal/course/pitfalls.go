package course

var pitfallLocks []Lock
