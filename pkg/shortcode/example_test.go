package shortcode_test

import (
	"fmt"
	"log"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/pkg/shortcode"
)

func Example() {
	codes, err := shortcode.New("shortline golden vectors", shortcode.DefaultLength)
	if err != nil {
		log.Fatal(err)
	}
	for _, input := range []string{"Example.com", "https://example.com:443/"} {
		url, err := canonical.URL(input)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(codes.Code(url), url)
	}
	// Output:
	// IEvtFGqxqHF https://example.com/
	// IEvtFGqxqHF https://example.com/
}

func ExampleKeys() {
	partition, sort := shortcode.Keys("https://example.com/")
	fmt.Printf("%x\n%x\n", partition, sort)
	// Output:
	// 0f115db062b7c0dd030b16878c99dea5
	// 1ca80481c87f236ae8ce76d06bc28834
}
