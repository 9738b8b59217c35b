"""What release format 1 calls the arrays that have other names now."""

STORED_AS = {
    "indptr": "starts",
    "indices": "others",
    "similarity": "likeness",
    "item_noise_precision": "item_trust",
    "user_noise_precision": "user_trust",
    "fold_in_prior": "newcomer_prior",
}
