package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;

/** Named users of a rig's server. It takes each client's word for its name. */
record Users(Rig rig) {
  Users {
    rig.with(
        builder ->
            builder.connectionPolicy(
                handshake ->
                    handshake.auth().get("user") instanceof String name
                        ? Admission.accept(() -> name)
                        : Admission.accept()));
  }

  void own(Ownership ownership) {
    rig.with(builder -> builder.ownership(ownership));
  }

  UldaClient connect(String name) {
    return rig.clientBuilder().auth("user", name).connect();
  }

  Administration administration() {
    return rig.server().administration();
  }

  void assertUsage(String owner, long records, long bytes) {
    assertThat(administration().usage(owner)).isEqualTo(new OwnerUsage(owner, records, bytes));
  }

  static void assertRefused(UldaClient client, Command command, ErrorCode code) {
    assertThat(client.call(command)).isEqualTo(Reply.refused(code));
  }

  static Command create(int size) {
    return Command.create(List.of(OwnedRecord.random(size).current()));
  }

  static Command resize(OwnedRecord record, int size) {
    return Command.update(List.of(record.candidate(1, new byte[size])));
  }

  static String begin(UldaClient client, Action action, int count) {
    return client.call(Command.begin(action, count)).token();
  }

  /** The first byte of an entry that claims to have that many. */
  static Command firstPart(String token, Entry entry, int total) {
    return Command.part(
        token, new Fragment(new Entry(entry.id(), entry.witness(), new byte[1]), total, 0));
  }
}
