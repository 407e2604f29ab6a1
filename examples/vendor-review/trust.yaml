trust: ["*@acme.example"]
