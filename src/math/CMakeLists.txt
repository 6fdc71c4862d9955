rayweld_add_layer(math)
