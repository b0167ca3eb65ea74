package io.github.ulda4j.examples.spring;

import static io.github.ulda4j.examples.spring.RunningApplication.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TenantsTest {
  @RegisterExtension static final RunningApplication application = new RunningApplication();

  private final Device ann = application.signUp();

  @ParameterizedTest
  @EnumSource
  void aLoginLetsAClientInUntilTheLogout(Transport transport) {
    ClientBuilder anonymous = UldaClient.builder(application.uri()).transport(transport);
    assertThatThrownBy(anonymous::connect).isInstanceOf(ConnectionRefusedException.class);
    UldaClient client = application.connect(ann.client().transport(transport));
    OwnedRecord note = client.create(OwnedRecord.random());
    assertThat(client.read(note.id())).containsExactly(note.current());

    assertThat(ann.status("POST", "logout")).isEqualTo(204);

    client.awaitDisconnect();
    assertThat(ann.status("GET", "records")).isEqualTo(401);
  }

  @Test
  void aPasswordIsStoredAsAHashAndANameIsTakenAsPeopleTypeIt() {
    Device other = new Device(application, " " + ann.name.replace('u', 'U'));

    for (String wrong : List.of("not the password", "x".repeat(100))) {
      assertThat(other.send("POST", "login", other.credentials(wrong)).statusCode()).isEqualTo(401);
    }
    assertThat(other.status("GET", "records")).isEqualTo(401);
    assertThat(other.logIn().status("GET", "records")).isEqualTo(200);
    assertThat(application.database.query("SELECT password_hash FROM members"))
        .startsWith("{bcrypt}");
  }

  @Test
  void aRefusedSignUpSaysWhyAndLeavesNoTenant() {
    long tenants = application.database.count("tenants");
    Device cy = new Device(application, "cy");

    assertThat(cy.send("POST", "tenant", ann.credentials(PASSWORD)).body())
        .contains("409", "taken");
    assertThat(cy.send("POST", "tenant", cy.credentials("short")).body())
        .contains("400", "at least 12");
    assertThat(cy.send("POST", "tenant", cy.credentials("ü".repeat(40))).body())
        .contains("400", "72 bytes");
    assertThat(
            cy.send("POST", "tenant", new Device(application, "c/y").credentials(PASSWORD)).body())
        .contains("400", "A name");
    assertThat(application.database.count("tenants")).isEqualTo(tenants);
  }

  @Test
  void aChangeNeedsTheCsrfTokenAndTheTenantsOwnManager() {
    Device bob = application.addMember(ann);
    Device stranger = application.signUp();

    assertThat(ann.send("DELETE", "tenant", "", "").statusCode()).isEqualTo(403);
    assertThat(bob.status("DELETE", "tenant")).isEqualTo(403);
    assertThat(
            bob.send("POST", "members", new Device(application, "cy").credentials(PASSWORD))
                .statusCode())
        .isEqualTo(403);
    assertThat(bob.status("DELETE", "members/" + bob.name)).isEqualTo(403);
    assertThat(stranger.status("DELETE", "members/" + bob.name)).isEqualTo(404);
    assertThat(ann.status("DELETE", "members/" + ann.name)).isEqualTo(404);
    assertThat(bob.status("GET", "records")).isEqualTo(200);
  }

  @Test
  void membersShareTheirTenantsRecordsAndItsQuota() {
    application.database.execute(
        "UPDATE tenants SET quota_bytes = 100 WHERE id = '" + ann.tenant() + "'");
    UldaClient bob = application.addMember(ann).connect();
    UldaClient stranger = application.signUp().connect();
    OwnedRecord note = ann.connect().create(OwnedRecord.random(60));
    Command create = Command.create(List.of(OwnedRecord.random(60).current()));

    assertThat(bob.call(create)).isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
    assertThat(stranger.call(create).ids()).hasSize(1);
    assertThat(stranger.call(Command.read(note.id())))
        .isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    bob.delete(note.deletion());
    assertThat(bob.call(create).ids()).hasSize(1);
  }

  @Test
  void aRemovedMemberIsLockedOutAndItsRecordsStay() {
    Device bob = application.addMember(ann);
    UldaClient client = bob.connect();
    OwnedRecord note = client.create(OwnedRecord.random());

    assertThat(ann.status("DELETE", "members/" + bob.name)).isEqualTo(204);

    client.awaitDisconnect();
    assertThatThrownBy(bob::connect).isInstanceOf(ConnectionRefusedException.class);
    assertThat(bob.status("GET", "records")).isEqualTo(401);
    assertThat(ann.connect().read(note.id())).containsExactly(note.current());
  }

  @Test
  void erasingATenantEndsItsLoginsAndLeavesNothingToWhoeverTakesItsName() {
    String tenant = ann.tenant();
    Device bob = application.addMember(ann);
    Device stranger = application.signUp();
    UldaClient member = bob.connect();
    UldaClient reader = stranger.connect();
    OwnedRecord note = member.create(OwnedRecord.random());
    OwnedRecord kept = reader.create(OwnedRecord.random());
    assertThat(bob.status("PUT", "records/" + note.id() + "/readers/" + stranger.name))
        .isEqualTo(204);

    assertThat(ann.status("DELETE", "tenant")).isEqualTo(204);

    member.awaitDisconnect();
    assertThat(application.bean(Administration.class).usage(tenant).records()).isZero();
    assertThat(stranger.json("GET", "shared")).isEmpty();
    assertThat(reader.read(kept.id())).containsExactly(kept.current());
    assertThat(stranger.send("POST", "tenant", bob.credentials(PASSWORD)).statusCode())
        .isEqualTo(201);
    assertThat(bob.status("GET", "records")).isEqualTo(401);
    assertThatThrownBy(bob::connect).isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void anErasureThatACrashCutShortIsFinishedLater() {
    String tenant = ann.tenant();
    ann.connect().create(OwnedRecord.random());
    application.database.execute(
        "UPDATE tenants SET closed_at = now() - interval '31 days' WHERE id = '" + tenant + "'");
    assertThat(ann.status("GET", "records")).isEqualTo(401);

    application.bean(TenantRoutes.class).finishErasures();

    assertThat(application.bean(Administration.class).usage(tenant).records()).isZero();
    assertThat(application.database.count("tenants WHERE id = '" + tenant + "'")).isZero();
  }
}
