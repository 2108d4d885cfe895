module example.com/locklab/browsertest

go 1.26.0

require (
	github.com/coder/websocket v1.8.17
	github.com/stretchr/testify v1.12.1
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect
