package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.WitnessVerifier.Verdict;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CombinedPluginsTest {
  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();
  private final List<String> events = new CopyOnWriteArrayList<>();

  /** Answers "yes" or "no", or else throws. It always throws when it hears how a write ended. */
  private AccessPolicy policy(String name, String answer) {
    return new AccessPolicy() {
      @Override
      public boolean permits(Access access) throws IOException {
        events.add(name + "?");
        if (answer.equals("throw")) {
          throw new IOException();
        }
        return answer.equals("yes");
      }

      @Override
      public void committed(Access access) throws IOException {
        events.add(name + "+");
        throw new IOException();
      }

      @Override
      public void failed(Access access, boolean maybeWritten) throws IOException {
        events.add(name + "-");
        throw new IOException();
      }
    };
  }

  @Test
  void everyPluginSetterRejectsASecondCall() {
    Map.<String, Consumer<UldaServerBuilder>>of(
            "accessPolicy", builder -> builder.accessPolicy(access -> false),
            "connectionPolicy", builder -> builder.connectionPolicy(asked -> Admission.accept()),
            "proofVerifier", builder -> builder.proofVerifier(candidate -> false),
            "witnessVerifier", builder -> builder.witnessVerifier(WitnessVerifier.compactV1()),
            "observer", builder -> builder.observer(new ServerObserver() {}))
        .forEach(
            (name, setter) ->
                assertThatIllegalStateException()
                    .isThrownBy(() -> setter.andThen(setter).accept(UldaServer.builder()))
                    .withMessageContaining(name + "(first.and(second))"));
  }

  @ParameterizedTest
  @CsvSource({
    "yes, yes,   a? b? a+ b+,",
    "no,  yes,   a?,          INVALID_PROOF",
    "yes, no,    a? b? a-,    INVALID_PROOF",
    "yes, throw, a? b? a-,    STORAGE_ERROR"
  })
  void eachAccessPolicyHearsOnceOfAWriteThatItPermitted(
      String first, String second, String heard, ErrorCode refusal) {
    ulda.start(server -> server.accessPolicy(policy("a", first).and(policy("b", second))));

    Reply reply = ulda.connect().call(Command.create(List.of(OwnedRecord.random().current())));

    assertThat(String.join(" ", events)).isEqualTo(heard);
    if (refusal == null) {
      assertThat(reply.ids()).hasSize(1);
    } else {
      assertThat(reply).isEqualTo(Reply.refused(refusal));
    }
  }

  @Test
  void aDeniedReadIsNotReportedAsAFailedWrite() {
    ulda.start(server -> server.accessPolicy(policy("a", "yes").and(policy("b", "no"))));

    ulda.connect().call(Command.read(1));

    assertThat(events).containsExactly("a?", "b?");
  }

  @Test
  void eitherVerifierCanRefuseAndBothAccessPoliciesThenHearOfIt() {
    ProofVerifier notOne = candidate -> candidate.payload().length != 1;
    ulda.start(
        server ->
            server
                .accessPolicy(policy("a", "yes").and(policy("b", "yes")))
                .proofVerifier(notOne.and(candidate -> candidate.payload().length != 2)));
    UldaClient client = ulda.connect();

    for (int length : List.of(1, 2)) {
      OwnedRecord note = client.create(OwnedRecord.random());
      assertThat(client.call(Command.update(List.of(note.advance(new byte[length])))))
          .isEqualTo(Reply.refused(ErrorCode.INVALID_PROOF));
      assertThat(events).endsWith("a-", "b-");
    }
    client.update(client.create(OwnedRecord.random()).advance(new byte[3]));
  }

  @ParameterizedTest
  @CsvSource({
    "ACCEPTED,ACCEPTED,ACCEPTED",
    "ACCEPTED,CONFLICT,CONFLICT",
    "MALFORMED,ACCEPTED,MALFORMED"
  })
  void theFirstObjectionToAWitnessIsTheVerdict(Verdict first, Verdict second, Verdict both)
      throws Exception {
    WitnessVerifier verifier = (stored, candidate) -> first;

    assertThat(verifier.and((stored, candidate) -> second).verify(new byte[1], new byte[1]))
        .isEqualTo(both);
  }

  @Test
  void aLaterConnectionPolicySeesAndKeepsTheEarlierOnesPrincipal() {
    ConnectionPolicy byName =
        handshake ->
            handshake.auth().get("name") instanceof String name
                ? Admission.accept(() -> name)
                : Admission.refuse("Log in");
    ConnectionPolicy notEve =
        handshake ->
            handshake.user().getName().equals("eve") ? Admission.refuse("No") : Admission.accept();
    UldaServer server = ulda.start(builder -> builder.connectionPolicy(byName.and(notEve)));

    assertThatThrownBy(ulda::connect).hasMessage("Log in");
    assertThatThrownBy(ulda.client().auth("name", "eve")::connect).hasMessage("No");
    ulda.client().auth("name", "ann").connect();
    assertThat(server.disconnect(user -> user.getName().equals("ann"))).isOne();
  }

  @Test
  void anObserverIsToldThoughTheOneBeforeItThrows() {
    ServerObserver throwing =
        new ServerObserver() {
          @Override
          public void connectionClosed(CloseReason reason) {
            events.add(reason.name());
            throw new IllegalStateException();
          }
        };

    assertThatIllegalStateException()
        .isThrownBy(() -> throwing.and(throwing).connectionClosed(CloseReason.REVOKED));
    assertThat(events).containsExactly("REVOKED", "REVOKED");
  }
}
