module ralph/ci

go 1.26.1

require ralph v0.0.0

replace ralph => ../
