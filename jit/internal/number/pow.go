package number

import "math"

// Pow returns x^y.
func Pow(x, y float64) float64 { return math.Pow(x, y) }
