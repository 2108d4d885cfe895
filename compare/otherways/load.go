package main

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/compare/internal/measure"
	"example.com/locklab/lock"
)

const (
	// Long enough that no lock expires under load.
	loadTimeout = 30 * time.Second
	// After the window, waiters get this long to finish their sale.
	grace = 30 * time.Second
	// So many units that no item sells out.
	plenty = 1_000_000_000
)

// contention is how many clients sell, each sale drawn from how many items.
type contention struct {
	name           string
	clients, items int
}

func (s settings) contentions() []contention {
	return []contention{{"Low", 4, 32}, {"High", s.clients, 1}}
}

type loadRow struct {
	way string
	contention
	fsync bool
	measure.Result
	oversold int
}

func measureLoads(ctx context.Context, lab *lab, s settings) (rows []loadRow, err error) {
	var clients []*client
	for _, c := range s.contentions() {
		for len(clients) < c.clients {
			client, err := connect(ctx, lab.addresses, loadTimeout, false)
			if err != nil {
				return nil, err
			}
			defer client.close()
			clients = append(clients, client)
		}
	}

	warmUp := contention{"Warm-up", len(clients), len(clients) / 2}
	for _, w := range ways {
		if w.warmsUp {
			if _, err := sell(ctx, lab, clients, w, warmUp, measure.Load{Duration: 3 * s.duration}); err != nil {
				return nil, err
			}
		}
	}
	for _, w := range ways {
		if w.untimedPostgres {
			continue
		}
		progress("  selling with %s", w.name)
		for _, c := range s.contentions() {
			row, err := sell(ctx, lab, clients, w, c, measure.Load{Duration: s.duration, Hold: s.hold})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", w.name, err)
			}
			if row.Err != nil {
				progress("  a sale failed: %v", row.Err)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// sell has the clients sell fresh items for a while, and then checks the stock.
func sell(ctx context.Context, lab *lab, clients []*client, w way, c contention, load measure.Load) (row loadRow, err error) {
	load.Keys, load.Roam, load.Grace, load.Prefix = c.items, true, grace, w.name+" "+c.name+" "
	items := make([]string, c.items)
	for i := range items {
		items[i] = load.Key(i)
	}
	if err := lab.restock(ctx, items, plenty); err != nil {
		return row, err
	}
	sellers := make([]lock.Func, c.clients)
	for i := range sellers {
		sellers[i] = w.open(clients[i]).SellOne
	}

	row = loadRow{way: w.name, contention: c, fsync: lab.fsync}
	if row.Result, err = measure.Run(ctx, sellers, load); err != nil {
		return row, err
	}
	row.oversold, err = lab.oversold(ctx, items, plenty, row.Completed)
	return row, err
}
