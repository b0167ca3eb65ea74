package io.github.ulda4j.simulation;

import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The steps that follow the beginning of an upload, sometimes with one mistake. */
final class UploadScript {
  private final World world;
  private final String token;
  private final List<Item> items;
  private final List<Op> steps = new ArrayList<>();

  UploadScript(World world, String token, List<Item> items) {
    this.world = world;
    this.token = token;
    this.items = items;
  }

  List<Op> steps() {
    List<Entry> whole = new ArrayList<>();
    for (Item item : items) {
      Entry entry = item.entry();
      boolean inParts =
          !item.deletes()
              && (entry.size() > ProtocolLimits.MAX_ATTACHMENT
                  || world.dice.oneIn(items.size() + 1));
      if (inParts) {
        append(whole);
        sendInParts(entry);
      } else {
        whole.add(entry);
      }
      if (whole.size() == ProtocolLimits.MAX_ENTRIES) {
        append(whole);
      }
    }
    append(whole);
    Op commit = new Op(new Command.Commit(token), items);
    steps.add(commit);
    if (world.strikes(Fault.CLIENT_BOTCHES_TRANSFER)) {
      botch(commit);
    }
    return steps;
  }

  private void append(List<Entry> entries) {
    if (!entries.isEmpty()) {
      steps.add(new Op(new Command.Append(token, List.copyOf(entries))));
      entries.clear();
    }
  }

  private void sendInParts(Entry entry) {
    int total = entry.size();
    int length = Math.min(ProtocolLimits.MAX_FRAGMENT, 1 + total / world.dice.between(1, 2));
    int offset = 0;
    do {
      byte[] bytes = Arrays.copyOfRange(entry.payload(), offset, Math.min(total, offset + length));
      Entry piece = new Entry(entry.id(), entry.witness(), bytes);
      steps.add(new Op(new Command.Part(token, piece, total, offset)));
      offset += length;
    } while (offset < total);
  }

  private void botch(Op commit) {
    int last = steps.size() - 1;
    int anywhere = world.dice.between(0, last);
    switch (world.dice.between(1, 7)) {
      case 1 -> steps.remove(last);
      case 2 -> {
        steps.remove(last - 1);
        commit.invalid();
      }
      case 3 -> steps.add(new Op(commit.command));
      case 4 -> steps.add(anywhere, new Op(new Command.Cancel(token)));
      case 5 -> steps.add(anywhere, new Op(new Command.Cancel("unknown")));
      case 6 -> steps.add(last, new Op(steps.get(0).command).invalid());
      default ->
          steps.add(
              anywhere,
              Workload.malformed(
                  List.of("ulda:transfer", Map.of("kind", "append", "token", token))));
    }
  }
}
