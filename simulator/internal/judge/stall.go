package judge

import "time"

// StallAfter is how long a lock may stand unused while someone waits: about one lease.
func StallAfter(lease time.Duration) time.Duration { return lease * 9 / 10 }
