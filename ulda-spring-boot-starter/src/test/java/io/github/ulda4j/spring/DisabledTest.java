package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.InMemoryStorage;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;

/** The application starts here as it does in production, though the test jars are beside it. */
class DisabledTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  @Test
  void administrationCanBeInjectedAndFailsInsteadOfFindingNoRecords() {
    application.start("ulda.enabled=false");
    Administration records = application.bean(Administration.class);
    ByteArrayOutputStream export = new ByteArrayOutputStream();

    List<ThrowingCallable> calls =
        List.of(
            () -> records.erase("ann"),
            () -> records.exportTo(export),
            () -> records.importFrom(InputStream.nullInputStream()),
            () -> records.delete(1),
            () -> records.deleteExpired(),
            () -> records.assign("ann", 1),
            () -> records.disconnect("ann"),
            () -> records.find(1),
            () -> records.usage("ann"),
            () -> records.listUsage(null, 10));

    assertThat(calls)
        .allSatisfy(
            call ->
                assertThatIllegalStateException()
                    .isThrownBy(call)
                    .withMessageContaining("ulda.enabled is false"));
    assertThat(export.size()).isZero();
  }

  static class OwnAdministration {
    @Bean
    Administration records() {
      return Administration.of(new InMemoryStorage());
    }
  }

  @Test
  void theApplicationsOwnAdministrationIsKept() {
    application.with(OwnAdministration.class).start("ulda.enabled=false");

    assertThat(application.bean(Administration.class).erase("ann")).isZero();
  }
}
