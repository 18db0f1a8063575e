import torch


class PDTBDataset(torch.utils.data.Dataset):
    def __init__(self, relations, vocab, max_len, label_to_index):
        self.items = []
        for relation in relations:
            first, second, connective = relation.features
            words = ["SOS", *first, "SEP", *second, "SEP", *connective, "EOS"]
            ids = [vocab.get(word, 1) for word in words][:max_len]
            ids = ids + [0] * (max_len - len(ids))
            self.items.append((label_to_index[relation.label], ids))

    def __len__(self):
        return len(self.items)

    def __getitem__(self, i):
        label, ids = self.items[i]
        return torch.tensor(label), torch.tensor(ids)
