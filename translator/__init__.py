"""PTX in, device binary out."""
