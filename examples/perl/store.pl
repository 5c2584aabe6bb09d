#!/usr/bin/env perl
# A durable session store that speaks the adapter protocol (docs/protocol.md), with core modules only.
#
# A session is one file, ID.jsonl, with a line for each message. A line counts once its newline is written.
# Nothing is kept in memory, so a handle is just the id, and several processes can share a store.
use strict;
use warnings;
use Fcntl qw(:DEFAULT :flock :seek);
use JSON::PP;

use constant { NOT_FOUND => 1, FAILED => 3, NO_SUCH_METHOD => -32601 };

my $json = JSON::PP->new->ascii->canonical;
my $store;

sub fail {
    my ($code, $message) = @_;
    die { code => $code, message => $message };
}

sub path_of {
    my ($id) = @_;
    fail(NOT_FOUND, 'no such session') unless ($id // '') =~ /\A[0-9a-f]{32}\z/;
    return "$store/$id.jsonl";
}

# Never creates the file, so an old handle cannot bring a deleted session back.
sub open_session {
    my ($id, $mode, $lock) = @_;
    sysopen(my $file, path_of($id), $mode) or fail($!{ENOENT} ? NOT_FOUND : FAILED, "open $id: $!");
    flock($file, $lock) or die "lock $id: $!";
    return $file;
}

# The file's text, without a last line that a kill has cut short.
sub whole_lines {
    my ($file) = @_;
    my $text = do { local $/; <$file> } // die "read: $!";
    return substr($text, 0, rindex($text, "\n") + 1);
}

my %methods = (
    initialize => sub {
        $store = $_[0]{store};
        return {
            name         => 'perl-store',
            version      => '1.0',
            capabilities => [qw(open history list delete durable shared)],
            traits       => { listed => 'create', existence => 'explicit' },
        };
    },
    ping   => sub { return {} },
    create => sub {
        my $id = join '', map { sprintf '%04x', rand 0x10000 } 1 .. 8;
        sysopen(my $file, path_of($id), O_WRONLY | O_CREAT | O_EXCL) or die "create $id: $!";
        return { handle => $id, id => $id };
    },
    open => sub {
        my $id = $_[0]{id};
        open_session($id, O_RDONLY, LOCK_SH);
        return { handle => $id, id => $id };
    },
    turn => sub {
        my ($id, $text) = @{ $_[0] }{qw(handle text)};
        my $line = $json->encode({ role => 'user', text => $text }) . "\n";
        my $file = open_session($id, O_RDWR, LOCK_EX);
        my $end  = length whole_lines($file);
        truncate($file, $end) and seek($file, $end, SEEK_SET) or die "truncate $id: $!";
        print {$file} $line and close $file or die "write $id: $!";
        return { id => $id };
    },
    history => sub {
        my $file = open_session($_[0]{handle}, O_RDONLY, LOCK_SH);
        return { messages => [ map { $json->decode($_) } split /\n/, whole_lines($file) ] };
    },
    list => sub {
        opendir(my $folder, $store) or die "list: $!";
        return { sessions => [ map { /\A([0-9a-f]{32})\.jsonl\z/ ? { id => $1 } : () } sort readdir $folder ] };
    },
    delete => sub {
        my $id = $_[0]{id};
        unlink path_of($id) or fail($!{ENOENT} ? NOT_FOUND : FAILED, "delete $id: $!");
        return {};
    },
);

# JSON::PP rejects a whole line for one unpaired surrogate. HISTORY-5 allows it to be replaced.
sub without_lone_surrogates {
    my ($line) = @_;
    $line =~ s{ \\ (?: ud[89ab]\w\w \\ud[c-f]\w\w | (ud[89a-f]\w\w) | . ) }{ $1 ? '\ufffd' : $& }gexi;
    return $line;
}

# One request at a time: the protocol allows answers in any order, and so in this one.
STDOUT->autoflush(1);
while (my $line = <STDIN>) {
    my $request = $json->decode(without_lone_surrogates($line));
    my $result  = eval {
        my $method = $methods{ $request->{method} } or fail(NO_SUCH_METHOD, "no method $request->{method}");
        $method->($request->{params});
    };
    my %answer = $result ? (result => $result) : (error => ref $@ ? $@ : { code => FAILED, message => "$@" });
    print $json->encode({ jsonrpc => '2.0', id => $request->{id}, %answer }), "\n";
}
