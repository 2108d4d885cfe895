package judge

// InitialStock is what the shop has before the first sale.
const InitialStock = 10

// Stock is what the lock protects. A sale reads it on entering the work and
// writes it, less one, on leaving. It honours fencing numbers.
type Stock struct {
	Left    int
	Highest int64 // the highest fencing number seen
}

// Sale is one worker's sale between its read and its write.
type Sale struct {
	Read   int
	Fence  int64
	Fenced bool
}

// Outcome is how a sale ended.
type Outcome int

// The outcomes.
const (
	Sold     Outcome = iota
	Refused          // the fencing number was stale, and nothing was written
	Oversold         // the write wiped out another worker's sale
)

// Begin reads the stock. The read already shuts out lower numbers; otherwise a
// stale holder could write between the new holder's read and write.
func (s *Stock) Begin(fence int64, fenced bool) Sale {
	if fenced {
		s.Highest = max(s.Highest, fence)
	}
	return Sale{Read: s.Left, Fence: fence, Fenced: fenced}
}

// Refuses tells whether the sale's fencing number is stale.
func (s *Stock) Refuses(sale Sale) bool { return sale.Fenced && sale.Fence < s.Highest }

// Finish writes the stock.
func (s *Stock) Finish(sale Sale) Outcome {
	if s.Refuses(sale) {
		return Refused
	}
	outdated := sale.Read != s.Left
	s.Left = sale.Read - 1
	if outdated {
		return Oversold
	}
	return Sold
}
