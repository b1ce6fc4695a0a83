package canonical_test

import (
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/pkg/canonical"
)

func ExampleURL() {
	for _, input := range []string{" Bücher.example/a/../neu?q=a b ", "mailto:me@example.com"} {
		url, err := canonical.URL(input)
		if errors.Is(err, canonical.ErrRefused) {
			fmt.Println(err)
			continue
		}
		fmt.Println(url)
	}
	// Output:
	// https://xn--bcher-kva.example/neu?q=a%20b
	// Only http and https URLs can be shortened, and this one starts with "mailto:".
}
