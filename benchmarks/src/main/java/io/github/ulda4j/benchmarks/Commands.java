package io.github.ulda4j.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The protocol's commands on records that a client owns. What comes back is checked byte for byte.
 */
final class Commands {
  static final int MAX_ENTRIES = 64;
  private static final int FRAGMENT = 1 << 20;
  private static final Pattern ID = Pattern.compile("\"([1-9][0-9]*)\"");
  private static final Pattern TOKEN = Pattern.compile("\"token\":\"[0-9a-f]{32}\"");

  /** The shape of the methods below. */
  interface Command {
    void send(Client client, List<Chain> chains, Runnable done);
  }

  private Commands() {}

  /** Creates any number of records. Large ones start empty, and get their payloads by an update. */
  static void create(Client client, List<Chain> chains, Runnable done) {
    inGroups(
        chains,
        (group, next) ->
            client.send(
                "create",
                entries(client, group, true),
                reply -> {
                  Matcher ids = ID.matcher(reply.header());
                  for (Chain chain : group) {
                    Client.check(ids.find(), reply.header());
                    chain.id = ids.group(1);
                  }
                  next.run();
                }),
        done);
  }

  /** Updates the records in one operation, which is staged if it must be. */
  static void update(Client client, List<Chain> chains, Runnable done) {
    chains.forEach(Chain::advance);
    if (chains.size() <= MAX_ENTRIES && !isLarge(chains.get(0))) {
      client.send("update", entries(client, chains, true), reply -> done.run());
      return;
    }
    client.send(
        "transfer",
        "{\"kind\":\"begin\",\"action\":\"update\",\"count\":" + chains.size() + "}",
        reply -> {
          Matcher token = TOKEN.matcher(reply.header());
          Client.check(token.find(), reply.header());
          String start = "{" + token.group() + ",\"kind\":";
          Runnable commit =
              () -> client.send("transfer", start + "\"commit\"}", committed -> done.run());
          if (isLarge(chains.get(0))) {
            sendParts(client, start, chains.get(0), 0, commit);
          } else {
            inGroups(
                chains,
                (group, next) ->
                    client.send(
                        "transfer",
                        start + "\"append\",\"items\":" + entries(client, group, true) + "}",
                        ok -> next.run()),
                commit);
          }
        });
  }

  static void delete(Client client, List<Chain> chains, Runnable done) {
    chains.forEach(Chain::advance);
    inGroups(
        chains,
        (group, next) -> client.send("delete", entries(client, group, false), reply -> next.run()),
        done);
  }

  static void read(Client client, List<Chain> chains, Runnable done) {
    if (isLarge(chains.get(0))) {
      readParts(client, chains.get(0), 0, done);
      return;
    }
    inGroups(
        chains,
        (group, next) ->
            client.send(
                "read",
                group.stream()
                    .map(chain -> chain.id)
                    .collect(Collectors.joining("\",\"", "[\"", "\"]")),
                reply -> {
                  expect(group, reply);
                  next.run();
                }),
        done);
  }

  static void expect(List<Chain> chains, Client.Packet packet) {
    for (int i = 0; i < chains.size(); i++) {
      Client.check(
          Arrays.equals(packet.attachments().get(2 * i), chains.get(i).witness)
              && Arrays.equals(packet.attachments().get(2 * i + 1), chains.get(i).payload),
          "the bytes of a record");
    }
  }

  static boolean isLarge(Chain chain) {
    return chain.payload.length > FRAGMENT;
  }

  private static void sendParts(
      Client client, String start, Chain chain, int offset, Runnable done) {
    int length = Math.min(FRAGMENT, chain.payload.length - offset);
    if (length <= 0) {
      done.run();
      return;
    }
    String part =
        String.format(
            Locale.ROOT,
            "%s\"part\",\"resourceId\":\"%s\",\"total\":%d,\"offset\":%d,\"witness\":%s,\"payload\":%s}",
            start,
            chain.id,
            chain.payload.length,
            offset,
            client.attach(chain.witness),
            client.attach(chain.payload, offset, length));
    client.send("transfer", part, ok -> sendParts(client, start, chain, offset + length, done));
  }

  private static void readParts(Client client, Chain chain, int offset, Runnable done) {
    if (offset == chain.payload.length) {
      done.run();
      return;
    }
    client.send(
        "transfer",
        "{\"kind\":\"read\",\"resourceId\":\"" + chain.id + "\",\"offset\":" + offset + "}",
        reply -> {
          byte[] piece = reply.attachments().get(1);
          int end = offset + piece.length;
          Client.check(
              piece.length > 0 && Arrays.equals(piece, 0, piece.length, chain.payload, offset, end),
              "the bytes of a fragment");
          readParts(client, chain, end, done);
        });
  }

  private static String entries(Client client, List<Chain> chains, boolean withPayloads) {
    StringJoiner entries = new StringJoiner(",", "[", "]");
    for (Chain chain : chains) {
      entries.add(
          (chain.id == null ? "{" : "{\"id\":\"" + chain.id + "\",")
              + ("\"witness\":" + client.attach(chain.witness))
              + (withPayloads
                  ? ",\"payload\":"
                      + client.attach(chain.payload, 0, isLarge(chain) ? 0 : chain.payload.length)
                  : "")
              + "}");
    }
    return entries.toString();
  }

  private static void inGroups(
      List<Chain> chains, BiConsumer<List<Chain>, Runnable> command, Runnable done) {
    if (chains.isEmpty()) {
      done.run();
      return;
    }
    Chain first = chains.get(0);
    int fitting = isLarge(first) ? MAX_ENTRIES : 4 * FRAGMENT / (first.payload.length + 1);
    int size = Math.min(Math.min(MAX_ENTRIES, fitting), chains.size());
    command.accept(
        chains.subList(0, size),
        () -> inGroups(chains.subList(size, chains.size()), command, done));
  }
}
