package catalog_test

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/catalog"
	"example.com/locklab/stage5_lua"
	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

func Example() {
	server, err := miniredis.Run()
	if err != nil {
		panic(err)
	}
	defer server.Close()
	// With ContextTimeoutEnabled, use stage 6: stage 5 leaves its key behind after a time-out.
	rdb := redis.NewClient(&redis.Options{Addr: server.Addr()})

	query := func(_ context.Context, shop string) ([]catalog.Category, error) {
		fmt.Println("the database is asked for", shop)
		if shop != "corner-shop" {
			return nil, catalog.ErrNotFound
		}
		return []catalog.Category{
			{ID: 1, Name: "Home", Children: []catalog.Category{
				{ID: 2, Name: "Kitchen", Children: []catalog.Category{{ID: 3, Name: "Kettles"}}},
			}},
		}, nil
	}
	shops := catalog.New(catalog.NewCache(rdb), stage5_lua.New(rdb, 10*time.Second), query)

	for _, shop := range []string{"corner-shop", "corner-shop", "nowhere", "nowhere"} {
		fmt.Println(shops.Tree(context.Background(), shop))
	}
	// Output:
	// the database is asked for corner-shop
	// [{1 Home [{2 Kitchen [{3 Kettles []}]}]}] <nil>
	// [{1 Home [{2 Kitchen [{3 Kettles []}]}]}] <nil>
	// the database is asked for nowhere
	// [] no such shop
	// [] no such shop
}
