// Package qr draws QR codes, black on white whatever the page, because scanners expect that.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"github.com/boombuler/barcode/qr"
)

const (
	// quietZone is the white border, in modules, that the standard asks for.
	quietZone    = 4
	modulePixels = 12
)

// modules has a pixel for each module of the code and its border: 0 is white, 1 is black.
func modules(text string) (*image.Paletted, error) {
	code, err := qr.Encode(text, qr.M, qr.Unicode)
	if err != nil {
		return nil, fmt.Errorf("make a QR code: %w", err)
	}
	bounds := code.Bounds().Inset(-quietZone)
	grid := image.NewPaletted(bounds.Sub(bounds.Min), color.Palette{color.White, color.Black})
	for y := range code.Bounds().Dy() {
		for x := range code.Bounds().Dx() {
			grid.Set(x+quietZone, y+quietZone, code.At(x, y))
		}
	}
	return grid, nil
}

// PNG returns the code of text, some 450 pixels wide.
func PNG(text string) ([]byte, error) {
	grid, err := modules(text)
	if err != nil {
		return nil, err
	}
	size := grid.Rect.Dx() * modulePixels
	picture := image.NewPaletted(image.Rect(0, 0, size, size), grid.Palette)
	for i := range picture.Pix {
		picture.Pix[i] = grid.ColorIndexAt(i%size/modulePixels, i/size/modulePixels)
	}
	var out bytes.Buffer
	err = png.Encode(&out, picture)
	return out.Bytes(), err
}

// SVG returns the code of text. None of text itself is in it.
func SVG(text string) ([]byte, error) {
	grid, err := modules(text)
	if err != nil {
		return nil, err
	}
	size := grid.Rect.Dx()
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[2]d" height="%[2]d" viewBox="0 0 %[1]d %[1]d" `+
		`shape-rendering="crispEdges" role="img" aria-label="QR code"><path fill="#fff" d="M0 0h%[1]dv%[1]dH0z"/><path d="`,
		size, size*modulePixels)
	for i, black := range grid.Pix {
		if black == 1 {
			out = fmt.Appendf(out, "M%d %dh1v1h-1z", i%size, i/size)
		}
	}
	return append(out, `"/></svg>`...), nil
}
