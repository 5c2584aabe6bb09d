*** Settings ***
Documentation       What a rewind has removed is replayed from the store.
Library             sessionspec.Keywords


*** Test Cases ***
Two rewinds in two processes both hold in a third
    [Tags]    REWIND-1    since.1.1
    A session "draft" with 4 turns
    "draft" is rewound by 1 turn
    The implementation is killed
    "draft" takes a turn
    "draft" is rewound by 2 turns
    The implementation restarts
    "draft" holds its conversation
    The next turn bears that out
