"""Watches a record, creates and reads a full batch, and prints what happens. See PythonClientTest."""
import asyncio
import logging
import sys
import warnings

import socketio


def say(line):
    print(line, flush=True)


async def main(url, transport, watched):
    client = socketio.AsyncClient(reconnection_delay=0.1, reconnection_delay_max=0.5)
    client.on('connect', lambda: say('connected'))
    client.on('ulda:changed', lambda change: say('changed'))
    await client.connect(url, transports=[transport], wait_timeout=30)
    await client.call('ulda:read', [watched])

    payloads = [bytes([n]) * 30_000 for n in range(64)]
    created = await client.call('ulda:create', [{'witness': b'w', 'payload': p} for p in payloads])
    read = await client.call('ulda:read', created['data'])
    assert [record['payload'] for record in read['data']] == payloads
    say(f"read {len(read['data'])} records")

    # The test ends this process. The limit is for a test that was itself killed.
    await asyncio.sleep(300)


logging.disable()
warnings.simplefilter('ignore')
asyncio.run(main(*sys.argv[1:]))
