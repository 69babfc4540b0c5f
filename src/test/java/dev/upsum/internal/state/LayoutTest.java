package dev.upsum.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.table.Header;
import org.junit.jupiter.api.Test;

class LayoutTest {
    @Test
    void theCallsOfAFractionalSumAreLinkedBeforeAnyEvent() {
        assertThat(Header.form(Layout.addAsTheSumChangesForm().words[0])).isEqualTo(Sums.COMPENSATED);
    }
}
