# How the embedding of a large pool is divided among jobs. The plan knows only the whole.

import json


def shard_count(wildcards):
    whole = planned_job("embed", wildcards).demand
    return max(1, min(CONFIG.shards or machine().shards(whole), whole.decoded))


def shard_files(wildcards):
    is_due = not is_current("embed", wildcards) or is_forced("embed", wildcards.key)
    if not is_due or (count := shard_count(wildcards)) == 1:
        return []
    numbers = range(1, count + 1)
    return expand(rules.embed_shard.output, key=wildcards.key, shard=numbers, shards=count)


def shard_spec(wildcards):
    whole = json.loads(planned_job("embed", wildcards).spec)
    return canonical(
        {"whole": whole, "number": int(wildcards.shard), "count": int(wildcards.shards)}
    )
